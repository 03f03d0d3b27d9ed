#pragma once

#include "model/finding.hpp"
#include "suite/readings.hpp"

namespace tickproof {

// What the counters saw during a suite's trials. Ids are without the suite's name.
Findings judge_counts(const Readings& readings);

}  // namespace tickproof
