#include "verdict/fault_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/lookups.hpp"
#include "verdict/fault_evidence.hpp"

namespace tickproof {
namespace {

// The findings of all the runs that showed each fault.
using FaultsById = std::map<std::string, std::vector<const Finding*>>;

FaultsById faults_by_id(const Side& side) {
    FaultsById faults;
    for (const JudgedRun& run : side) {
        for (const Finding& finding : run.judgement.findings) {
            if (finding.fault) {
                faults[finding.id].push_back(&finding);
            }
        }
    }
    return faults;
}

const Finding* gravest(const std::vector<const Finding*>& findings) {
    return *std::ranges::max_element(findings, {}, &Finding::value);
}

bool has_site(const Finding& finding, FaultSite site) {
    return std::ranges::any_of(finding.reports,
                               [&](const FaultReport& report) { return report.scope.site == site; });
}

Change fault_change(const Finding& finding, Outcome outcome, const std::string& opening) {
    const bool of_a_timer = is_timer_fault(finding) || has_site(finding, FaultSite::markers);
    return {.id = finding.id,
            .label = finding.id,
            .outcome = outcome,
            .aspect = Aspect::fault,
            .fault = finding.fault,
            .place = of_a_timer                         ? Place::timer
                     : finding.fault == Fault::miscount ? Place::counter
                                                        : Place::unknown,
            .summary = opening + finding.summary,
            .remedy = outcome == Outcome::appeared ? finding.remedy : ""};
}

// " in read commands", where the finding's id does not say it.
std::string scope_clause(const FaultScope& scope) {
    if (scope.command) {
        return fmt::format(" in {} commands", name_of(*scope.command));
    }
    if (scope.site == FaultSite::workload || scope.site == FaultSite::worker) {
        return fmt::format(" in the workload \"{}\"", scope.form);
    }
    return scope.site == FaultSite::integers && !scope.type.empty() ? " for " + scope.type : "";
}

// The change that the worst of its reports calls for.
Change shown_fault(const std::vector<const Finding*>& findings, const FaultEvidence& before,
                   const FaultEvidence& after) {
    FaultStanding worst = FaultStanding::known;
    const Finding* shown = gravest(findings);
    std::string where;
    for (const Finding* finding : findings) {
        for (const FaultReport& report : reports_of(*finding)) {
            if (const FaultStanding standing = before.standing(report, section_of(finding->id), after);
                standing > worst) {
                worst = standing;
                shown = finding;
                where = scope_clause(report.scope);
            }
        }
    }
    const auto undecided = [&](const char* opening, const char* remedy) {
        Change change = fault_change(*shown, Outcome::inconclusive, opening + where + ": ");
        change.gating = true;
        change.remedy = remedy;
        return change;
    };
    constexpr const char* more_runs =
        "Measure both sides again with this tickproof, and compare all their runs.";
    switch (worst) {
        case FaultStanding::known:
            return fault_change(*shown, Outcome::same, "Known fault: ");
        case FaultStanding::not_checked:
            return undecided("The baseline did not check for this fault",
                             "Run its suite on the baseline, to learn whether it is new.");
        case FaultStanding::maybe_worse:
            return undecided("A known fault may have grown", more_runs);
        case FaultStanding::maybe_new:
            return undecided("The baseline may have missed this fault by chance", more_runs);
        case FaultStanding::worse:
            return fault_change(*shown, Outcome::appeared, "A known fault has grown" + where + ": ");
        case FaultStanding::is_new:
            break;
    }
    return fault_change(*shown, Outcome::appeared, "New fault" + where + ": ");
}

// Nothing if the candidate shows the same fault under another id, which then speaks for it.
std::optional<Change> absent_fault(const std::vector<const Finding*>& findings, const FaultEvidence& before,
                                   const FaultEvidence& after) {
    bool moved = true;
    bool checked = true;
    bool cured = true;
    for (const Finding* finding : findings) {
        for (const FaultReport& report : reports_of(*finding)) {
            moved &= after.shows(report);
            checked &= after.checked(report.scope, section_of(finding->id)) && !after.shows(report);
            cured &= before.would_recur(report, after);
        }
    }
    if (moved) {
        return std::nullopt;
    }
    const Finding& finding = *gravest(findings);
    if (!checked) {
        return fault_change(finding, Outcome::missing, "Not checked again. In the baseline: ");
    }
    return cured ? fault_change(finding, Outcome::better, "Cured. In the baseline: ")
                 : fault_change(finding, Outcome::missing,
                                "Not seen again, but too rare to call cured. In the baseline: ");
}

}  // namespace

bool is_timer_fault(const Finding& finding) {
    return finding.fault && has_site(finding, FaultSite::events);
}

Changes compare_faults(const Side& baseline, const Side& candidate) {
    const FaultEvidence before(baseline);
    const FaultEvidence after(candidate);
    const FaultsById shown = faults_by_id(candidate);
    Changes changes;
    for (const auto& [id, findings] : shown) {
        changes.push_back(shown_fault(findings, before, after));
    }
    for (const auto& [id, findings] : faults_by_id(baseline)) {
        if (std::optional<Change> change =
                shown.contains(id) ? std::nullopt : absent_fault(findings, before, after)) {
            changes.push_back(std::move(*change));
        }
    }
    return changes;
}

Findings candidate_faults(const Side& candidate, const Changes& changes) {
    const FaultsById faults = faults_by_id(candidate);
    Findings findings;
    for (const Change& change : changes) {
        if (change.fault && faults.contains(change.id)) {
            Finding& finding = findings.emplace_back(*gravest(faults.at(change.id)));
            finding.figures.clear();
            finding.known = change.outcome == Outcome::same;
            finding.waiver = change.waiver;
            finding.details["waived"] = !change.waiver.empty();
        }
    }
    return findings;
}

}  // namespace tickproof
