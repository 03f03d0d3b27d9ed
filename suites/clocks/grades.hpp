#pragma once

#include "evidence.hpp"
#include "model/finding.hpp"

namespace tickproof::suites::clocks {

// One finding for each property that this kind of clock has: cost, tick, order, cross_cpu, drift and rate.
Findings grade(const Evidence& evidence);

}  // namespace tickproof::suites::clocks
