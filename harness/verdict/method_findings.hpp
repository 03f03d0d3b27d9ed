#pragma once

// A comparison's findings on how it was judged.

#include "verdict/metric_changes.hpp"

namespace tickproof {

Finding noise_finding(const Side& baseline, const Side& candidate, Design design,
                      const MetricChanges& metrics);

// How many timings of cases were compared, and those that rose most. None when there were none.
Findings case_findings(const MetricChanges& metrics);

// What a pass vouches for in those, for its headline; or nothing.
std::string other_cases_clause(const MetricChanges& metrics);

}  // namespace tickproof
