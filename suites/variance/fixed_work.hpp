#pragma once

// One kernel whose work is the same on every device and driver, so that runs can be compared.

#include "suite/suite.hpp"

namespace tickproof::suites::variance {

void add_fixed_work(Jobs& jobs, const Planning& planning);

// Its time by both timers, and the clock at which the GPU ran it.
Findings judge_fixed_work(const Readings& readings);

}  // namespace tickproof::suites::variance
