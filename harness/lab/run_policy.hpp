#pragma once

#include "model/judged_run.hpp"
#include "model/policy.hpp"

namespace tickproof {

// For the judgement of one run or trace that is compared with nothing: lets through the faults that the
// policy waives, offers a waiver for the others, and notes what is stale in the policy.
Judgement under_policy(Judgement judgement, const Policy& policy);

}  // namespace tickproof
