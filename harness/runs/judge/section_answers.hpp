#pragma once

#include "model/finding.hpp"

namespace tickproof {

// Gives every section an answer. One that its suite left without a summary takes that of its most telling
// finding, and a section's faults come before all else. Call it once, when the findings are complete.
void answer_sections(Judgement& judgement);

}  // namespace tickproof
