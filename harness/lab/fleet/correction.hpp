#pragma once

#include <span>

#include "model/finding.hpp"

namespace tickproof::fleet {

// The most that the chance of an unchanged fleet failing on speed may be, in one night.
constexpr double false_alarms = 0.01;

// Corrects the regressions of speed in these comparisons, one for each device, for their number. One that
// does not survive becomes inconclusive, and so does a result that failed by nothing else. Faults always
// stand. Returns how many regressions did not survive.
int correct_regressions(std::span<Judgement> comparisons);

}  // namespace tickproof::fleet
