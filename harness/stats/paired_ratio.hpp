#pragma once

#include <optional>

#include "stats/estimate.hpp"

namespace tickproof {

// How many times `above` is `below`, from non-negative values paired by position; the longer one's rest is
// ignored. It is the geometric mean of the pairs' ratios or, where a value is zero, the ratio of the means.
// Empty without a pair, or when `below` is all zeros.
std::optional<Estimate> paired_ratio(Values above, Values below);

}  // namespace tickproof
