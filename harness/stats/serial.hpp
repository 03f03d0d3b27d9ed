#pragma once

#include <cstddef>

#include "stats/summary.hpp"

namespace tickproof {

// The correlation of each value with the one `lag` later; 0 for a constant series. One outlier swamps
// it, so pass timings through ranks() first.
double autocorrelation(Values values, std::size_t lag);

// How many independent values would give as precise a mean. Never more than there are.
double effective_sample_size(Values values);

}  // namespace tickproof
