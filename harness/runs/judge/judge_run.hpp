#pragma once

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// A pure function of the stored run. Throws Error if it names a suite that this program lacks.
Judgement judge_run(const Run& run);

// Sets the result and the headline from the findings and the doubts.
void conclude(Judgement& judgement);

}  // namespace tickproof
