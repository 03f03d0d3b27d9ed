#pragma once

#include "verdict/comparison.hpp"

namespace tickproof {

// One change for each metric that gates, or that a side measured.
Changes compare_metrics(const Side& baseline, const Side& candidate, const Policy& policy, Design design);

}  // namespace tickproof
