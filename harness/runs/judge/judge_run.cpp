#include "runs/judge/judge_run.hpp"

#include <algorithm>

#include "model/device.hpp"
#include "runs/judge/count_findings.hpp"
#include "runs/judge/fault_reach.hpp"
#include "runs/judge/load_findings.hpp"
#include "runs/judge/memory_findings.hpp"
#include "runs/judge/metrics.hpp"
#include "runs/judge/run_facts.hpp"
#include "runs/judge/section_answers.hpp"
#include "runs/judge/telemetry_findings.hpp"
#include "runs/judge/trial_health.hpp"
#include "suite/suite.hpp"

namespace tickproof {
namespace {

bool measured_something(const Findings& findings) {
    return std::ranges::any_of(findings,
                               [](const Finding& finding) { return finding.verdict != Grade::not_measured; });
}

std::string fault_headline(const Findings& findings) {
    if (const std::string faults = describe_reach(findings); !faults.empty()) {
        return "Found " + faults;
    }
    std::vector<std::string> waived;
    for (const Finding& finding : findings) {
        if (!finding.waiver.empty()) {
            waived.push_back(finding.id);
        }
    }
    return waived.empty() ? "No fault found"
                          : fmt::format("No fault found but what the policy waives ({})", name_a_few(waived));
}

// A warning stays in the headline even then.
bool is_told_on_first_screen(const Finding& finding, const std::vector<Answer>& answers) {
    const auto answer = std::ranges::find(answers, section_of(finding.id), &Answer::section);
    return finding.verdict == Grade::trusted && answer != answers.end() && !answer->question.empty();
}

Findings incidental(Findings findings) {
    for (Finding& finding : findings) {
        finding.incidental = true;
    }
    return findings;
}

// So that a waiver for a fault that this machine does not have is not taken for a typing mistake.
std::vector<std::string> possible_ids(const Manifest& manifest) {
    std::vector<std::string> ids{"telemetry/*", "memory/*"};
    for (const Suite* suite : all_suites()) {
        if (std::ranges::count(manifest.plan.suites, suite->name) == 0) {
            ids.push_back(suite->name + "/*");
            continue;
        }
        ids.push_back(suite->name + "/markers/missing");
        for (const std::string_view fault : spellings(Fault{})) {
            ids.push_back(fmt::format("{}/stamps/{}", suite->name, fault));
            ids.push_back(fmt::format("{}/trials/{}", suite->name, fault));
        }
    }
    return ids;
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
    judgement.short_headline.clear();
    if (judgement.result == Result::inconclusive) {
        judgement.headline = fmt::format("No verdict: {}.", fmt::join(describe(judgement.doubts), "; "));
        return;
    }
    std::vector<std::string> clauses{fault_headline(judgement.findings)};
    std::vector<std::string> untold = clauses;
    for (const Finding& finding : judgement.findings) {
        if (!finding.headline.empty()) {
            clauses.push_back(finding.headline);
            if (!is_told_on_first_screen(finding, judgement.answers)) {
                untold.push_back(finding.headline);
            }
        }
    }
    judgement.headline = fmt::format("{}.", fmt::join(clauses, "; "));
    if (untold != clauses) {
        judgement.short_headline = fmt::format("{}.", fmt::join(untold, "; "));
    }
}

Judgement judge_run(const Run& run) {
    const Manifest& manifest = run.manifest;
    Judgement judgement{.title = title_of(manifest.device),
                        .about = about_run(manifest),
                        .notices = run_notices(run),
                        .complete = manifest.complete,
                        .facts = run_facts(run),
                        .possible_ids = possible_ids(manifest)};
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
            doubts.push_back({DoubtKind::measured_nothing, "the suite " + name, "", name});
        }
        measured = measured || measured_something(findings);
        std::ranges::move(declared_metrics(suite, findings, manifest.device.api),
                          std::back_inserter(judgement.metrics));
        if (suite.answer != nullptr) {
            judgement.answers.emplace_back(suite.answer(readings, findings)).section = name;
        }
        judge_cases(run, suite, readings, judgement);
        append(findings, incidental(judge_trial_health(run, name, audit)));
        if (!suite.judges_counts) {
            append(findings, judge_named_counts(run, name));
            plainly_counted.insert(name);
        }
        add_section(judgement, name, suite.question, std::move(findings));
    }
    add_section(judgement, "telemetry", "What state was the GPU in while it was timed?",
                judge_telemetry(run));
    add_section(judgement, "memory", "Did the GPU's memory stay sound?",
                incidental(judge_memory(manifest, doubts)));
    add_section(judgement, "counts", "What else did the trials count?",
                incidental(judge_default_counts(run, plainly_counted)));
    if (const std::vector<std::string> events = unmeasured_events(run); !events.empty()) {
        doubts.push_back({DoubtKind::not_counted, fmt::format("{}", fmt::join(events, ", "))});
    }
    add_section(judgement, "load", "What else was the machine doing?", incidental(judge_load(run)));
    judgement.disturbances = load_disturbances(run);
    std::ranges::move(throttling_disturbances(run), std::back_inserter(judgement.disturbances));
    std::ranges::move(trial_doubts(run), std::back_inserter(doubts));
    judgement.checks = trial_checks(run, audit);
    if (doubts.empty() && !measured) {
        doubts.push_back({DoubtKind::nothing_measured});
    }
    answer_sections(judgement);
    conclude(judgement);
    return judgement;
}

}  // namespace tickproof
