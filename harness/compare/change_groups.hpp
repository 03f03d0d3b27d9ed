#pragma once

#include "model/judged_run.hpp"

namespace tickproof {

// Sorts the metrics that failed, and those that got better, by probable cause. An undecided metric joins the
// failure that it resembles, or else others of its place or case. `changes` run worst first, and so do the
// groups.
ChangeGroups group_changes(const Changes& changes, const Side& candidate);

}  // namespace tickproof
