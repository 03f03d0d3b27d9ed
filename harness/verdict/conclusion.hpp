#pragma once

#include <string>

#include "model/judged_run.hpp"

namespace tickproof {

// Sets a comparison's result and headline from its changes, which run worst first, and its doubts, to which
// it adds. `blame` closes the headline of a failure.
void conclude_comparison(Judgement& judgement, const Side& baseline, const Side& candidate,
                         const std::string& blame);

}  // namespace tickproof
