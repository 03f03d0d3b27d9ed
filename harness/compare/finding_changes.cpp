#include "compare/finding_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compare/disturbances.hpp"
#include "compare/fault_changes.hpp"
#include "compare/headline.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

// A run, with its findings at hand.
class IndexedRun {
public:
    explicit IndexedRun(const JudgedRun& judged) : run(judged) {
        for (const Finding& finding : run.judgement.findings) {
            findings_.emplace(finding.id, &finding);
            if (finding.fault) {
                faulty_suites_.insert(section_of(finding.id));
            }
            timer_fault = timer_fault || is_timer_fault(finding);
        }
    }

    const Finding* find(const std::string& id) const {
        const auto found = findings_.find(id);
        return found == findings_.end() ? nullptr : found->second;
    }

    bool measured(const std::string& id) const {
        const Finding* found = find(id);
        return found != nullptr && found->verdict != Grade::not_measured;
    }

    // Whatever is untrusted is bad, unless it only repeats a fault, which is compared as one.
    Defect defect_of(const Finding& finding) const {
        if (finding.fault) {
            return Defect::none;
        }
        const bool explained = timer_fault || faulty_suites_.contains(section_of(finding.id));
        return finding.verdict == Grade::untrusted && !explained ? Defect::clear : finding.defect;
    }

    const JudgedRun& run;
    bool timer_fault = false;

private:
    std::map<std::string_view, const Finding*> findings_;
    std::set<std::string> faulty_suites_;
};

using IndexedRuns = std::vector<IndexedRun>;

// The runs that could have a finding or a case. Outside the suites, such as for telemetry, that is all.
std::vector<const IndexedRun*> runs_for(const std::string& id, const IndexedRuns& side,
                                        const std::set<std::string>& suites) {
    const std::string section = section_of(id);
    std::vector<const IndexedRun*> runs;
    for (const IndexedRun& indexed : side) {
        if (!suites.contains(section) || ran_suite(indexed.run, section)) {
            runs.push_back(&indexed);
        }
    }
    return runs;
}

Change loss_of(const std::string& id, std::string label, std::string summary) {
    return {.id = id,
            .label = std::move(label),
            .outcome = Outcome::missing,
            .aspect = Aspect::finding,
            .summary = std::move(summary),
            .remedy =
                "The candidate's own report says why. To do without it, waive it in a policy or make a new "
                "baseline.",
            .required = true};
}

class FindingComparison {
public:
    FindingComparison(const Side& baseline, const Side& candidate)
        : before_(baseline.begin(), baseline.end()), after_(candidate.begin(), candidate.end()) {
        for (const Side* side : {&baseline, &candidate}) {
            for (const JudgedRun& run : *side) {
                suites_.insert(run.manifest.plan.suites.begin(), run.manifest.plan.suites.end());
            }
        }
    }

    Changes changes() && {
        for (const IndexedRun& old : before_) {
            for (const auto& [id, status] : old.run.judgement.cases) {
                if (status == CaseStatus::measured) {
                    miss_case(id);
                }
            }
            for (const Finding& finding : old.run.judgement.findings) {
                miss_finding(finding);
            }
        }
        for (const IndexedRun& now : after_) {
            for (const Finding& finding : now.run.judgement.findings) {
                weigh_defect(finding, now);
            }
        }
        return std::move(changes_);
    }

private:
    void add(Change change) {
        if (listed_.insert(change.id).second) {
            changes_.push_back(std::move(change));
        }
    }

    static std::optional<CaseStatus> status_in(const IndexedRun* indexed, const std::string& id) {
        const auto found = indexed->run.judgement.cases.find(id);
        return found == indexed->run.judgement.cases.end() ? std::nullopt : std::optional(found->second);
    }

    void miss_case(const std::string& id) {
        for (const IndexedRun* now : runs_for(id, after_, suites_)) {
            const std::optional<CaseStatus> status = status_in(now, id);
            if (status == CaseStatus::not_offered) {
                add({.id = id,
                     .label = fmt::format("the device can no longer run {}", id),
                     .outcome = Outcome::worse,
                     .aspect = Aspect::finding,
                     .summary = fmt::format(
                         "The baseline ran {}, and the candidate's driver says that the device cannot.", id),
                     .remedy = "The candidate's own report names the feature that it lacks."});
            } else if (status != CaseStatus::measured && (status || !now->timer_fault)) {
                // Some cases are not planned where events cannot be trusted, and that fault is compared
                // itself.
                add(loss_of(id, id, fmt::format("The baseline measured {}, and the candidate did not.", id)));
            }
        }
    }

    void miss_finding(const Finding& finding) {
        const std::string& id = finding.id;
        if (finding.fault || finding.incidental || finding.verdict == Grade::not_measured) {
            return;
        }
        const std::vector<const IndexedRun*> runs = runs_for(id, after_, suites_);
        const auto accounted_for = [&](const IndexedRun* now) {
            return now->measured(id) || now->timer_fault ||
                   (now->find(id) != nullptr && now->find(id)->incidental);
        };
        if (!runs.empty() && std::ranges::none_of(runs, accounted_for)) {
            const Finding* absence = runs.front()->find(id);
            add(loss_of(id, id,
                        fmt::format("The baseline measured {}, and the candidate did not.{}", id,
                                    absence != nullptr ? " " + absence->summary : "")));
        }
    }

    void weigh_defect(const Finding& finding, const IndexedRun& now) {
        const Defect defect = now.defect_of(finding);
        if (defect == Defect::none) {
            return;
        }
        bool checked = false;
        for (const IndexedRun& old : before_) {
            if (old.measured(finding.id)) {
                checked = true;
                if (old.find(finding.id)->fault || old.defect_of(*old.find(finding.id)) >= defect) {
                    return;
                }
            }
        }
        if (!checked) {
            return;
        }
        Change change{.id = finding.id,
                      .label = finding.id + " turned bad",
                      .outcome = Outcome::worse,
                      .aspect = Aspect::finding,
                      .summary = "The baseline did not have this: " + finding.summary,
                      .remedy = finding.remedy,
                      .rerun = Rerun::its_suite};
        const Disturbances& all = now.run.judgement.disturbances;
        const auto disturbance = std::ranges::find_if(
            all, [&](const Disturbance& one) { return touches_suite(one, section_of(finding.id)); });
        if (defect == Defect::possible || disturbance != all.end()) {
            change.label = finding.id;
            change.outcome = Outcome::inconclusive;
            change.required = true;
            change.remedy = fmt::format(
                "{} Measure the candidate again.",
                disturbance == all.end() ? "Noise can cause this."
                                         : as_sentence(describe(doubt_of(disturbance->kind, "candidate"))));
        }
        add(std::move(change));
    }

    IndexedRuns before_;
    IndexedRuns after_;
    std::set<std::string> suites_;
    std::set<std::string> listed_;
    Changes changes_;
};

}  // namespace

Changes compare_findings(const Side& baseline, const Side& candidate) {
    return FindingComparison(baseline, candidate).changes();
}

bool ran_suite(const JudgedRun& run, const std::string& suite) {
    return std::ranges::count(run.manifest.plan.suites, suite) > 0;
}

}  // namespace tickproof
