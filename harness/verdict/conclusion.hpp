#pragma once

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

}  // namespace tickproof
