#pragma once

#include "cli/screen.hpp"

namespace tickproof {

// The answer, the metrics that matter, the faults, what differs and a tally. The table gives up rows to
// keep it within the screen.
Lines comparison_summary(const Judgement& judgement, const Screen& screen);

}  // namespace tickproof
