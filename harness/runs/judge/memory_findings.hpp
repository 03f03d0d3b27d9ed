#pragma once

#include "model/finding.hpp"

namespace tickproof {

// The card's ECC errors and repairs, from the start of the run to its end. Empty where NVML does not know the
// card. Adds a doubt when it answered at the start only.
Findings judge_memory(const Manifest& manifest, Doubts& doubts);

}  // namespace tickproof
