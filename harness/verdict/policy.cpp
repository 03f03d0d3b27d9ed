#include "verdict/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/units.hpp"
#include "system/nearest_names.hpp"

namespace tickproof {
namespace {

// The earliest place for each piece between stars is always the best, so nothing is tried twice.
bool pattern_matches(std::string_view pattern, std::string_view id) {
    std::size_t star = pattern.find('*');
    if (star == std::string_view::npos) {
        return pattern == id;
    }
    if (!id.starts_with(pattern.substr(0, star))) {
        return false;
    }
    id.remove_prefix(star);
    pattern.remove_prefix(star + 1);
    while ((star = pattern.find('*')) != std::string_view::npos) {
        const std::size_t found = id.find(pattern.substr(0, star));
        if (found == std::string_view::npos) {
            return false;
        }
        id.remove_prefix(found + star);
        pattern.remove_prefix(star + 1);
    }
    return id.ends_with(pattern);
}

bool has_expired(const Policy::Waiver& waiver, const Policy& policy) {
    return waiver.expires < policy.today;
}

bool waiver_covers(const Policy::Waiver& waiver, const Change& change) {
    // No waiver lets a gating metric disappear.
    return (change.regressed() || (change.undecided() && change.outcome != Outcome::missing)) &&
           pattern_matches(waiver.pattern, change.id);
}

Finding unmatched_pattern(const Policy& policy, const std::string& pattern,
                          const std::vector<std::string>& known) {
    return {.id = "policy/unmatched",
            .verdict = Verdict::limited,
            .summary = fmt::format("The pattern \"{}\" in {} matches none of {}, so it has no effect.",
                                   pattern, policy.source, show_count(std::ssize(known), "id")),
            .remedy = "Correct it or remove it." + (known.empty() ? "" : " " + did_you_mean(pattern, known)),
            .subject = pattern,
            .key = true};
}

Finding expired_waiver(const Policy& policy, const Policy::Waiver& waiver, const Changes& changes) {
    const auto exposed = std::ranges::count_if(changes, [&](const Change& change) {
        return change.waiver.empty() && waiver_covers(waiver, change);
    });
    return {
        .id = "policy/expired",
        .verdict = Verdict::limited,
        .summary = fmt::format(
            "The waiver of \"{}\" in {} expired on {}, {}.", waiver.pattern, policy.source, waiver.expires,
            exposed == 0 ? "and nothing here needs it" : "which exposes " + show_count(exposed, "change")),
        .remedy = exposed == 0 ? "Remove it." : "Put the cause right, or set a later date.",
        .subject = waiver.pattern,
        .key = true,
        .details = {{"reason", waiver.reason}, {"expires", waiver.expires}}};
}

}  // namespace

const Policy::Tolerance* tolerance_rule(const Policy& policy, std::string_view id) {
    const Policy::Tolerance* last = nullptr;
    for (const Policy::Tolerance& rule : policy.tolerances) {
        last = pattern_matches(rule.pattern, id) ? &rule : last;
    }
    return last;
}

void apply_waivers(const Policy& policy, Changes& changes) {
    for (Change& change : changes) {
        for (const Policy::Waiver& waiver : policy.waivers) {
            if (!has_expired(waiver, policy) && waiver_covers(waiver, change)) {
                change.waiver = fmt::format("{} (until {})", waiver.reason, waiver.expires);
            }
        }
    }
}

Findings judge_policy(const Policy& policy, const Changes& changes, std::span<const std::string> known_ids) {
    Findings findings;
    std::set<std::string> patterns;
    for (const Policy::Tolerance& rule : policy.tolerances) {
        patterns.insert(rule.pattern);
    }
    for (const Policy::Waiver& waiver : policy.waivers) {
        if (has_expired(waiver, policy)) {
            findings.push_back(expired_waiver(policy, waiver, changes));
        } else {
            patterns.insert(waiver.pattern);
        }
    }
    const std::set<std::string> distinct(known_ids.begin(), known_ids.end());
    const std::vector<std::string> known(distinct.begin(), distinct.end());
    for (const std::string& pattern : patterns) {
        if (std::ranges::none_of(known,
                                 [&](const std::string& id) { return pattern_matches(pattern, id); })) {
            findings.push_back(unmatched_pattern(policy, pattern, known));
        }
    }
    return findings;
}

}  // namespace tickproof
