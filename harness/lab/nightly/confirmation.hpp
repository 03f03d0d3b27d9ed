#pragma once

// A slowdown that one run shows is a suspicion, and a second run decides. A new fault is proof already.

#include <string>
#include <vector>

#include "model/judged_run.hpp"

namespace tickproof::nightly {

// The suites behind the metrics that fail the comparison.
std::vector<std::string> suspected_suites(const Judgement& comparison);

// The comparison of `run` with `baseline`, with each suspicion settled by `again`, which is the comparison of
// the rerun. A suspicion that `again` does not speak of stays unconfirmed, and blocks a pass.
Judgement settle_suspicions(Judgement comparison, const Judgement& again, const Side& baseline,
                            const JudgedRun& run);

}  // namespace tickproof::nightly
