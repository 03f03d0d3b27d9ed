#include "lab/run_policy.hpp"

#include "suite/conclude.hpp"
#include "verdict/policy.hpp"

namespace tickproof {

Judgement under_policy(Judgement judgement, const Policy& policy) {
    if (waive_faults(policy, judgement.findings)) {
        conclude(judgement);
    }
    offer_waivers(judgement, policy);
    if (Findings stale = judge_policy(policy, {&judgement}, judgement); !stale.empty()) {
        judgement.sections.emplace_back("policy", "Is the policy up to date?");
        append(judgement.findings, std::move(stale));
    }
    return judgement;
}

}  // namespace tickproof
