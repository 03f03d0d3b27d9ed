#pragma once

#include <cstdint>
#include <optional>

#include "stats/summary.hpp"

namespace tickproof {

// Where the noise in a median comes from. Each part is a standard deviation, as a share of `centre`.
struct Spread {
    double centre = 0;      // the mean of the processes' medians
    double within = 0;      // of one sample in its process; robust
    double between = 0;     // of the processes' true medians
    double per_sample = 0;  // the median of n successive samples errs by this over the root of n
};

// Empty without two processes of 16 samples, or a positive centre.
std::optional<Spread> split_spread(Replicates processes);

struct SamplingPlan {
    std::int64_t processes = 0;
    std::int64_t samples = 0;  // in each
};

// What makes the 95% interval of estimate() about `precision` (0.01 is ±1%) wide on each side.
SamplingPlan plan_sampling(const Spread& spread, double precision);

}  // namespace tickproof
