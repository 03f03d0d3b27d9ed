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
    for (const Finding& finding : findings) {
        if (finding.fault && std::ranges::count(phrases, describe_fault(*finding.fault)) == 0) {
            phrases.push_back(describe_fault(*finding.fault));
        }
    }
    return phrases.empty() ? "" : fmt::format("Found {}", fmt::join(phrases, " and "));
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
    const std::vector<std::string>& doubts = judgement.doubts;
    std::vector<std::string> clauses{fault_headline(judgement.findings)};
    if (!clauses.front().empty()) {
        judgement.result = Result::fail;
    } else if (!doubts.empty()) {
        judgement.result = Result::inconclusive;
        judgement.headline = fmt::format("No verdict: {}.", fmt::join(doubts, "; "));
        return;
    } else {
        judgement.result = Result::pass;
        clauses.front() = "No fault found";
    }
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
    std::vector<std::string>& doubts = judgement.doubts;
    if (!manifest.complete) {
        doubts.emplace_back("the run is incomplete");
    }
    const StampAudit audit = audit_stamps(run);
    std::set<std::string> plainly_counted;
    bool measured = false;  // by a suite: a missed deadline or a driver's printing is no measurement
    for (const std::string& name : manifest.plan.suites) {
        const Suite& suite = find_suite(name);
        const Readings readings(run, name, audit);
        Findings findings = suite.judge(readings);
        if (manifest.complete && manifest.plan.suites_named && !measured_something(findings)) {
            doubts.push_back(fmt::format("the suite {} measured nothing", name));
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
        doubts.push_back(fmt::format("{} could not be counted", fmt::join(events, ", ")));
    }
    add_section(judgement, "load", "What else was the machine doing?", judge_load(run));
    if (const auto failed = std::ranges::count(run.trials, Status::error, &Trial::status); failed > 0) {
        doubts.push_back(show_count(failed, "trial") + " failed");
    }
    if (doubts.empty() && !measured) {
        doubts.emplace_back("nothing was measured");
    }
    conclude(judgement);
    return judgement;
}

}  // namespace tickproof
