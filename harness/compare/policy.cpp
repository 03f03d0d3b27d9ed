#include "compare/policy.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>

#include "model/units.hpp"
#include "runs/judge/judge_run.hpp"
#include "system/nearest_names.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

bool has_expired(const Policy::Waiver& waiver, const Policy& policy) {
    return waiver.expires < policy.today;
}

// A wide pattern that was written for slow timings must not take in a crash, so a fault is waived only by its
// whole id, or by a waiver that names its kind.
bool covers_fault(const Policy::Waiver& waiver, const std::string& id, Fault fault) {
    return waiver.fault ? waiver.fault == fault && pattern_matches(waiver.pattern, id) : waiver.pattern == id;
}

bool waiver_covers(const Policy::Waiver& waiver, const Change& change) {
    // No waiver lets a gating metric disappear.
    if (!change.regressed() &&
        (!change.undecided() || (change.gating && change.outcome == Outcome::missing))) {
        return false;
    }
    return change.fault ? covers_fault(waiver, change.id, *change.fault)
                        : !waiver.fault && pattern_matches(waiver.pattern, change.id);
}

std::string words_of(const Policy::Waiver& waiver) {
    return fmt::format("{} (until {})", waiver.reason, waiver.expires);
}

std::string waiver_to_paste(const std::string& id, const Policy& policy) {
    constexpr std::time_t quarter_s = 91 * 24 * 3600;
    const std::string until = utc_text(parse_utc(policy.today + "T00:00:00").value_or(0) + quarter_s);
    std::ostringstream quoted;
    quoted << std::quoted(id);
    return fmt::format("[[waiver]]\nid = {}\nreason = \"Why this is acceptable\"\nexpires = {}", quoted.str(),
                       until.substr(0, until.find('T')));
}

void add_ids(const Judgement& run, std::set<std::string>& ids) {
    for (const Finding& finding : run.findings) {
        ids.insert(finding.id);
        // A check that holds has no finding of its own.
        for (const FaultCheck& check : finding.checks) {
            ids.insert(finding.id + "/" + check.scope.form);
        }
    }
    for (const Metrics* metrics : {&run.metrics, &run.case_metrics}) {
        std::ranges::transform(*metrics, std::inserter(ids, ids.end()),
                               [](const Metric& metric) { return metric.rule.id; });
    }
    for (const auto& [id, status] : run.cases) {
        ids.insert(id);
    }
    ids.insert(run.possible_ids.begin(), run.possible_ids.end());
}

Finding unmatched_pattern(const Policy& policy, const std::string& pattern,
                          const std::vector<std::string>& known) {
    return {.id = "policy/unmatched",
            .verdict = Grade::limited,
            .summary = fmt::format("The pattern \"{}\" in {} matches none of {}, so it has no effect.",
                                   pattern, policy.source, show_count(std::ssize(known), "id")),
            .remedy = "Correct it or remove it." + (known.empty() ? "" : " " + did_you_mean(pattern, known)),
            .subject = pattern,
            .key = true};
}

Finding expired_waiver(const Policy& policy, const Policy::Waiver& waiver, const Judgement& verdict) {
    const auto exposed =
        std::ranges::count_if(
            verdict.changes,
            [&](const Change& change) { return change.waiver.empty() && waiver_covers(waiver, change); }) +
        std::ranges::count_if(verdict.findings, [&](const Finding& finding) {
            return verdict.changes.empty() && finding.fails() &&
                   covers_fault(waiver, finding.id, *finding.fault);
        });
    return {
        .id = "policy/expired",
        .verdict = Grade::limited,
        .summary = fmt::format(
            "The waiver of \"{}\" in {} expired on {}, {}.", waiver.pattern, policy.source, waiver.expires,
            exposed == 0 ? "and nothing here needs it" : "which exposes " + show_count(exposed, "change")),
        .remedy = exposed == 0 ? "Remove it." : "Put the cause right, or set a later date.",
        .subject = waiver.pattern,
        .key = true,
        .details = {{"reason", waiver.reason}, {"expires", waiver.expires}}};
}

}  // namespace

bool pattern_matches(std::string_view pattern, std::string_view id) {
    // Benchmarks' names hold the shell's other special signs.
    std::string escaped;
    for (const char letter : pattern) {
        escaped += letter == '[' || letter == '?' || letter == '\\' ? "\\" : "";
        escaped += letter;
    }
    return fnmatch(escaped.c_str(), std::string(id).c_str(), 0) == 0;
}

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
                change.waiver = words_of(waiver);
            }
        }
    }
}

bool waive_faults(const Policy& policy, Findings& findings) {
    bool any = false;
    for (Finding& finding : findings) {
        for (const Policy::Waiver& waiver : policy.waivers) {
            if (finding.fault && !has_expired(waiver, policy) &&
                covers_fault(waiver, finding.id, *finding.fault)) {
                finding.waiver = words_of(waiver);
                any = true;
            }
        }
    }
    return any;
}

void offer_waivers(Judgement& judgement, const Policy& policy) {
    const auto offer = [&](auto& fault) {
        if (fault.fault && fault.fails()) {
            fault.remedy += " To accept it, save this in a file and pass --policy FILE:\n" +
                            waiver_to_paste(fault.id, policy);
        }
    };
    std::ranges::for_each(judgement.changes, offer);
    if (judgement.changes.empty()) {
        std::ranges::for_each(judgement.findings, offer);
    }
}

Findings judge_policy(const Policy& policy, const std::vector<const Judgement*>& runs,
                      const Judgement& verdict) {
    Findings findings;
    std::set<std::string> patterns;
    for (const Policy::Tolerance& rule : policy.tolerances) {
        patterns.insert(rule.pattern);
    }
    for (const Policy::Waiver& waiver : policy.waivers) {
        if (has_expired(waiver, policy)) {
            findings.push_back(expired_waiver(policy, waiver, verdict));
        } else {
            patterns.insert(waiver.pattern);
        }
    }
    if (patterns.empty()) {
        return findings;
    }
    std::set<std::string> distinct;
    for (const Judgement* run : runs) {
        add_ids(*run, distinct);
    }
    const std::vector<std::string> known(distinct.begin(), distinct.end());
    for (const std::string& pattern : patterns) {
        if (std::ranges::none_of(known, [&](const std::string& id) {
                return pattern_matches(pattern, id) || pattern_matches(id, pattern);
            })) {
            findings.push_back(unmatched_pattern(policy, pattern, known));
        }
    }
    return findings;
}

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
