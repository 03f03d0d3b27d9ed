#pragma once

#include "model/judged_run.hpp"

namespace tickproof {

// Whether the finding is a fault of event stamps, which voids all event time in its run.
bool is_timer_fault(const Finding& finding);

// One change for each fault that either side shows: new, worse, known, undecided, cured or not checked again.
Changes compare_faults(const Side& baseline, const Side& candidate);

// The candidate's faults, each marked as `known` and `waived` or not.
Findings candidate_faults(const Side& candidate, const Changes& changes);

}  // namespace tickproof
