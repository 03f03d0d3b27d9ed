#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/finding.hpp"
#include "model/policy.hpp"

namespace tickproof {

// The last rule that matches the id, or null.
const Policy::Tolerance* tolerance_rule(const Policy& policy, std::string_view id);

// Marks the regressed and undecided changes that a waiver in force matches. Their outcomes stay.
void apply_waivers(const Policy& policy, Changes& changes);

// What is stale in the policy: patterns that match none of the known ids, and expired waivers.
Findings judge_policy(const Policy& policy, const Changes& changes, std::span<const std::string> known_ids);

}  // namespace tickproof
