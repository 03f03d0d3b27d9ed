#pragma once

#include "model/finding.hpp"

namespace tickproof {

// Where a comparison is of two drivers on one machine, opens its headline with what to do about the new one.
Judgement with_rollout_advice(Judgement comparison);

}  // namespace tickproof
