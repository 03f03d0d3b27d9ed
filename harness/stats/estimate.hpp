#pragma once

#include <array>
#include <optional>

#include "stats/summary.hpp"

namespace tickproof {

struct Estimate {
    double value = 0;
    std::optional<std::array<double, 2>> interval;  // none from a single process
};

// The centre of one summary from each process, with its interval.
Estimate estimate(Values per_process, double level = 0.95);

// The same on a logarithmic scale, for positive quantities whose noise multiplies: ratios, rates, costs.
Estimate estimate_positive(Values per_process, double level = 0.95);

}  // namespace tickproof
