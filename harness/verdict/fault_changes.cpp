#include "verdict/fault_changes.hpp"

#include <boost/algorithm/string.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "model/lookups.hpp"

namespace tickproof {
namespace {

// A side's faults, by id, as the first run that showed each has it.
struct Faults {
    std::map<std::string, const Finding*> by_id;
    std::map<std::string, std::set<std::string>> cases;
    std::map<Fault, double> of_the_timer;  // the largest share of a suite's events that showed it

    explicit Faults(const Side& side) {
        for (const JudgedRun& run : side) {
            for (const Finding& finding : run.judgement.findings) {
                if (finding.fault) {
                    add(finding);
                }
            }
        }
    }

    void add(const Finding& finding) {
        by_id.emplace(finding.id, &finding);
        if (is_timer_fault(finding)) {
            double& largest = of_the_timer[*finding.fault];
            if (const auto share = finding.details.find("share");
                share != finding.details.end() && std::holds_alternative<double>(share->second)) {
                largest = std::max(largest, std::get<double>(share->second));
            }
            return;
        }
        std::set<std::string>& names = cases[finding.id];
        const auto listed = finding.details.find("cases");
        if (listed != finding.details.end() && std::holds_alternative<std::string>(listed->second)) {
            std::vector<std::string> jobs;
            boost::split(jobs, std::get<std::string>(listed->second), boost::is_any_of(","));
            for (const std::string& job : jobs) {
                names.insert(boost::trim_copy(job.substr(0, job.find('#'))));  // visits are one case
            }
        }
    }

    // A rare timer fault shows in another suite each time, so it is known by its kind, unless it is no longer
    // rare. Any other is known only in the cases that had it: a crash in maps does not excuse one in copies.
    bool cover(const Finding& finding, const Faults& owner) const {
        constexpr double rare_share = 0.01;
        constexpr double clear_growth = 10;
        if (is_timer_fault(finding)) {
            return of_the_timer.contains(*finding.fault) &&
                   owner.of_the_timer.at(*finding.fault) <=
                       std::max(rare_share, clear_growth * of_the_timer.at(*finding.fault));
        }
        return by_id.contains(finding.id) && by_id.at(finding.id)->fault == finding.fault &&
               std::ranges::includes(cases.at(finding.id), owner.cases.at(finding.id));
    }
};

bool planned(const JudgedRun& run, const std::string& id) {
    return std::ranges::count(run.manifest.plan.suites, section_of(id)) > 0;
}

// Every suite's events are checked for every timer fault.
bool would_have_shown(const Side& side, const Finding& fault) {
    return std::ranges::any_of(side, [&](const JudgedRun& run) {
        const auto checks_events = [](const Finding& finding) {
            return finding.id.find("/stamps") != std::string::npos;
        };
        return planned(run, fault.id) ||
               (is_timer_fault(fault) && std::ranges::any_of(run.judgement.findings, checks_events));
    });
}

// Whether some whole run had the finding's suite, and did not leave that finding, or a wider one, unmeasured.
bool checked_for(const Side& side, const std::string& id) {
    const std::string suite = section_of(id);
    return std::ranges::any_of(side, [&](const JudgedRun& run) {
        const auto unmeasured = [&](const Finding& finding) {
            return finding.verdict == Verdict::not_measured &&
                   ((id + "/").starts_with(finding.id + "/") || finding.id.starts_with(suite + "/trials/"));
        };
        return run.judgement.complete && planned(run, id) &&
               std::ranges::none_of(run.judgement.findings, unmeasured);
    });
}

Change fault_change(const Finding& finding, Outcome outcome, const char* opening) {
    const bool of_a_timer = is_timer_fault(finding) || finding.id.ends_with("/markers/missing");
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

}  // namespace

bool is_timer_fault(const Finding& finding) {
    return finding.fault && finding.id.find("/stamps/") != std::string::npos;
}

Changes compare_faults(const Side& baseline, const Side& candidate) {
    const Faults before(baseline);
    const Faults after(candidate);
    Changes changes;
    for (const auto& [id, finding] : after.by_id) {
        if (before.cover(*finding, after)) {
            changes.push_back(fault_change(*finding, Outcome::same, "Known fault: "));
        } else if (would_have_shown(baseline, *finding)) {
            changes.push_back(fault_change(*finding, Outcome::appeared, "New fault: "));
        } else {
            Change& change = changes.emplace_back(
                fault_change(*finding, Outcome::inconclusive, "The baseline did not check for this fault: "));
            change.gating = true;
            change.remedy = "Run its suite on the baseline, to learn whether it is new.";
        }
    }
    for (const auto& [id, finding] : before.by_id) {
        if (!after.by_id.contains(id) && !after.cover(*finding, before)) {
            changes.push_back(
                checked_for(candidate, id)
                    ? fault_change(*finding, Outcome::better, "Cured. In the baseline: ")
                    : fault_change(*finding, Outcome::missing, "Not checked again. In the baseline: "));
        }
    }
    return changes;
}

Findings candidate_faults(const Side& candidate, const Changes& changes) {
    const Faults faults(candidate);
    Findings findings;
    for (const Change& change : changes) {
        if (change.fault && faults.by_id.contains(change.id)) {
            Finding& finding = findings.emplace_back(*faults.by_id.at(change.id));
            finding.figures.clear();
            finding.known = change.outcome == Outcome::same;
            finding.waiver = change.waiver;
            finding.details["waived"] = !change.waiver.empty();
        }
    }
    return findings;
}

}  // namespace tickproof
