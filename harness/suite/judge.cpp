#include "suite/judge.hpp"

#include <algorithm>

#include "model/phrases.hpp"
#include "suite/command_judge.hpp"
#include "suite/conclude.hpp"
#include "suite/conduct.hpp"
#include "suite/count_findings.hpp"
#include "suite/declared_metrics.hpp"
#include "suite/load_findings.hpp"
#include "suite/run_facts.hpp"
#include "suite/suite.hpp"
#include "suite/telemetry_findings.hpp"

namespace tickproof {
namespace {

bool measured_something(const Findings& findings) {
    return std::ranges::any_of(
        findings, [](const Finding& finding) { return finding.verdict != Verdict::not_measured; });
}

std::string fault_headline(const Findings& findings) {
    std::vector<std::string_view> phrases;
    std::vector<std::string> waived;
    for (const Finding& finding : findings) {
        if (!finding.waiver.empty()) {
            waived.push_back(finding.id);
        } else if (finding.fault && std::ranges::count(phrases, describe_fault(*finding.fault)) == 0) {
            phrases.push_back(describe_fault(*finding.fault));
        }
    }
    if (!phrases.empty()) {
        return fmt::format("Found {}", fmt::join(phrases, " and "));
    }
    return waived.empty() ? "No fault found"
                          : fmt::format("No fault found but what the policy waives ({})", name_a_few(waived));
}

void add_section(Judgement& judgement, const std::string& name, const std::string& question,
                 Findings findings) {
    if (findings.empty()) {
        return;
    }
    for (Finding& finding : findings) {
        finding.id = fmt::format("{}/{}", name, finding.id);
    }
    append(judgement.findings, std::move(findings));
    judgement.sections.emplace_back(name, question);
}

}  // namespace

void conclude(Judgement& judgement) {
    judgement.decide();
    if (judgement.result == Result::inconclusive) {
        judgement.headline = fmt::format("No verdict: {}.", fmt::join(describe(judgement.doubts), "; "));
        return;
    }
    std::vector<std::string> clauses{fault_headline(judgement.findings)};
    for (const Finding& finding : judgement.findings) {
        if (!finding.headline.empty()) {
            clauses.push_back(finding.headline);
        }
    }
    judgement.headline = fmt::format("{}.", fmt::join(clauses, "; "));
}

Judgement judge_run(const Run& run) {
    const Manifest& manifest = run.manifest;
    if (!manifest.plan.commands.empty()) {
        return judge_commands(run);
    }
    Judgement judgement{.title = title_of(manifest.device),
                        .notices = run_notices(run),
                        .complete = manifest.complete,
                        .facts = run_facts(run)};
    Doubts& doubts = judgement.doubts;
    if (!manifest.complete) {
        doubts.push_back({DoubtKind::incomplete, "the run"});
    }
    const StampAudit audit = audit_stamps(run);
    std::set<std::string> plainly_counted;
    bool measured = false;  // by a suite: a missed deadline or a driver's printing is no measurement
    for (const std::string& name : manifest.plan.suites) {
        const Suite& suite = find_suite(name);
        const Readings readings(run, name, audit);
        Findings findings = suite.judge(readings);
        if (manifest.complete && manifest.plan.suites_named && !measured_something(findings)) {
            doubts.push_back({DoubtKind::measured_nothing, "the suite " + name});
        }
        measured = measured || measured_something(findings);
        std::ranges::move(declared_metrics(suite, findings), std::back_inserter(judgement.metrics));
        append(findings, judge_conduct(run, name, audit));
        if (!suite.judges_counts) {
            append(findings, judge_named_counts(run, name));
            plainly_counted.insert(name);
        }
        add_section(judgement, name, suite.question, std::move(findings));
    }
    add_section(judgement, "telemetry", "What state was the GPU in while it was timed?",
                judge_telemetry(run));
    add_section(judgement, "counts", "What else did the trials count?",
                judge_default_counts(run, plainly_counted));
    if (const std::vector<std::string> events = unmeasured_events(run); !events.empty()) {
        doubts.push_back({DoubtKind::not_counted, fmt::format("{}", fmt::join(events, ", "))});
    }
    add_section(judgement, "load", "What else was the machine doing?", judge_load(run));
    std::ranges::move(conduct_doubts(run), std::back_inserter(doubts));
    judgement.checks = conduct_checks(run, audit);
    if (doubts.empty() && !measured) {
        doubts.push_back({DoubtKind::nothing_measured});
    }
    conclude(judgement);
    return judgement;
}

}  // namespace tickproof
