#pragma once

#include "model/finding.hpp"

namespace tickproof {

// Sets the result and the headline from the findings and the doubts.
void conclude(Judgement& judgement);

}  // namespace tickproof
