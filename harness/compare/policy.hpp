#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/judged_run.hpp"
#include "model/policy.hpp"

namespace tickproof {

// `*` stands for any text.
bool pattern_matches(std::string_view pattern, std::string_view id);

// The last rule that matches the id, or null.
const Policy::Tolerance* tolerance_rule(const Policy& policy, std::string_view id);

// Marks the regressed and undecided changes that a waiver in force matches. Their outcomes stay.
void apply_waivers(const Policy& policy, Changes& changes);

// The same for the faults of a run that is not compared with any. Returns whether one was waived.
bool waive_faults(const Policy& policy, Findings& findings);

// Adds to each failing fault's remedy the waiver that would accept it.
void offer_waivers(Judgement& judgement, const Policy& policy);

// What is stale in the policy: patterns that match nothing that those runs could have had, and expired
// waivers.
Findings judge_policy(const Policy& policy, const std::vector<const Judgement*>& runs,
                      const Judgement& verdict);

// For the judgement of one run or trace that is compared with nothing: lets through the faults that the
// policy waives, offers a waiver for the others, and notes what is stale in the policy.
Judgement under_policy(Judgement judgement, const Policy& policy);

}  // namespace tickproof
