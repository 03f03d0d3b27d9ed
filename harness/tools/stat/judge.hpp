#pragma once

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// Judges a run of the user's own commands. With no known answer it finds limits, and never a fault.
Judgement judge_commands(const Run& run);

}  // namespace tickproof
