#pragma once

#include <string>

#include "model/change.hpp"
#include "model/finding.hpp"

namespace tickproof {

// What a comparison's headline says besides its changes and doubts.
struct HeadlineParts {
    std::string blame;        // a clause that closes a failure
    std::string other_cases;  // a clause on what a pass vouches for besides the gating metrics
    std::vector<std::string> only_suites;
};

// Sets the result and the headline. The changes run worst first.
void conclude_comparison(Judgement& judgement, const HeadlineParts& parts);

// For a headline: "a launch rose 16% (in the enqueue call)".
std::string movement_clause(const Change& change);

// The summary of a change that has both values.
// `circumstance` closes the sentence on one that is worse or better.
std::string describe_movement(const Change& change, std::string_view circumstance = {});

// Where a comparison is of two drivers on one machine, opens its headline with what to do about the new one.
Judgement with_rollout_advice(Judgement comparison);

}  // namespace tickproof
