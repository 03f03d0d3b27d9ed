#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "stats/summary.hpp"

namespace tickproof {

struct Estimate {
    double value = 0;
    std::optional<std::array<double, 2>> interval;  // none from a single process
    std::vector<double> per_process;                // what it rests on
};

// Half the interval's width; infinite without one.
inline double margin_of(const Estimate& estimate) {
    return estimate.interval ? ((*estimate.interval)[1] - (*estimate.interval)[0]) / 2 : INFINITY;
}

// The mean of one summary from each process, with its Student interval. NaN from no process.
Estimate estimate(Values per_process, double level = 0.95);

// The same on a logarithmic scale, for positive quantities whose noise multiplies: ratios, rates, costs.
// Values that are not all positive stay on the linear scale.
Estimate estimate_positive(Values per_process, double level = 0.95);

// How many times `above` is `below`, from non-negative values paired by position; the longer one's rest is
// ignored. It is the geometric mean of the pairs' ratios or, where a value is zero, the ratio of the means.
// Empty without a pair, or when `below` is all zeros.
std::optional<Estimate> paired_ratio(Values above, Values below);

}  // namespace tickproof
