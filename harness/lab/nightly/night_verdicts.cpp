#include "lab/nightly/night_verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compare/headline.hpp"
#include "compare/policy.hpp"
#include "lab/approval.hpp"
#include "model/device.hpp"
#include "model/units.hpp"

namespace tickproof::nightly {
namespace {

Judgement essentials_of(const JudgedRun& run) {
    const Judgement& whole = run.judgement;
    Judgement verdict{.title = whole.title,
                      .notices = whole.notices,
                      .complete = whole.complete,
                      .doubts = whole.doubts,
                      .facts = whole.facts,
                      .metrics = whole.metrics};
    for (const Finding& finding : whole.findings) {
        if (finding.fault || finding.key) {
            verdict.findings.emplace_back(finding).figures.clear();
        }
    }
    std::ranges::copy_if(whole.sections, std::back_inserter(verdict.sections), [&](const auto& section) {
        return std::ranges::any_of(
            verdict.findings, [&](const Finding& kept) { return kept.id.starts_with(section.first + "/"); });
    });
    return verdict;
}

int badness(Result result) {
    return result == Result::fail ? 2 : result == Result::inconclusive ? 1 : 0;
}

void merge_device(Judgement& machine, SubjectVerdict device) {
    const std::string& subject = device.subject;
    Judgement& verdict = device.verdict;
    const auto labelled = [&](const std::string& text) { return fmt::format("{}: {}", subject, text); };
    machine.complete = machine.complete && verdict.complete;
    machine.digest.rows.push_back({subject, std::string(name_of(verdict.result)), verdict.headline});
    std::ranges::transform(verdict.notices, std::back_inserter(machine.notices), labelled);
    for (const Doubt& doubt : verdict.doubts) {
        machine.doubts.push_back(
            {doubt.kind, doubt.subject, doubt.where.empty() ? subject : labelled(doubt.where)});
    }
    for (const auto& section : verdict.sections) {
        if (std::ranges::count(machine.sections, section) == 0) {
            machine.sections.push_back(section);
        }
    }
    for (auto& [title, facts] : verdict.facts) {
        machine.facts.emplace_back(labelled(title), std::move(facts));
    }
    for (Finding& finding : verdict.findings) {
        finding.subject = finding.subject.empty() ? subject : labelled(finding.subject);
        machine.findings.push_back(std::move(finding));
    }
    for (Change& change : verdict.changes) {
        change.subject = subject;
        machine.changes.push_back(std::move(change));
    }
}

std::string approval_advice(const Judgement& run, const std::string& command) {
    if (!run.complete) {
        return "An incomplete run cannot be a baseline. Run the night again, and approve that.";
    }
    const char* faults = run.result == Result::fail ? ", which accepts its faults as known" : "";
    const std::vector<std::string> disturbances = disturbances_of(run);
    if (disturbances.empty()) {
        return fmt::format("To make this run the baseline{}: {}", faults, command);
    }
    return fmt::format(
        "This is a poor baseline, because {}. Run the night again on an idle, cool machine. To approve it "
        "anyway{}, add --force to: {}",
        fmt::join(disturbances, " and "), faults, command);
}

}  // namespace

Judgement first_night_verdict(const JudgedRun& run, const std::string& approve_command) {
    Judgement verdict = essentials_of(run);
    verdict.headline = "There is no baseline yet. " + run.judgement.headline;
    verdict.doubts.push_back({DoubtKind::no_baseline});
    verdict.decide();
    Finding finding = not_measured("nightly/baseline", "There is no baseline yet, so nothing was compared.",
                                   approval_advice(run.judgement, approve_command));
    verdict.notices.push_back(finding.remedy);
    add_night_finding(verdict, std::move(finding));
    return verdict;
}

Judgement uncompared_verdict(const JudgedRun& run, const std::optional<Baseline>& approval,
                             const Policy& policy, const Error& damage) {
    Judgement verdict = essentials_of(run);
    for (Finding& finding : verdict.findings) {
        if (finding.fault) {
            finding.known =
                approval && std::ranges::any_of(approval->faults, [&](const AcceptedFault& accepted) {
                    return accepted.id == finding.id && accepted.fault == finding.fault;
                });
            verdict.changes.push_back(
                {.id = finding.id,
                 .label = finding.id,
                 .outcome = finding.known ? Outcome::same : Outcome::appeared,
                 .aspect = Aspect::fault,
                 .fault = finding.fault,
                 .summary =
                     (finding.known ? "Known fault: " : "Fault that is not approved: ") + finding.summary,
                 .remedy = finding.known ? "" : finding.remedy});
        }
    }
    apply_waivers(policy, verdict.changes);
    verdict.doubts.push_back({DoubtKind::unreadable_baseline});
    verdict.decide();
    verdict.headline =
        (verdict.result == Result::fail ? "A fault fails the night, though the baseline cannot be read. "
                                        : "No verdict: the baseline cannot be read. ") +
        run.judgement.headline;
    verdict.notices.push_back(fmt::format("{} {}", as_sentence(damage.what()), damage.remedy()));
    add_night_finding(verdict, not_measured("nightly/baseline", as_sentence(damage.what()), damage.remedy()));
    return verdict;
}

Judgement unmeasured_verdict(const std::string& title, Result result, const std::string& sentence,
                             const std::string& remedy) {
    Judgement verdict{.result = result, .title = title, .headline = sentence, .complete = false};
    if (!remedy.empty()) {
        verdict.notices.push_back(remedy);
    }
    add_night_finding(verdict, not_measured("nightly/device", sentence, remedy));
    return verdict;
}

Judgement stopped_verdict(const std::string& title) {
    return unmeasured_verdict(title, Result::inconclusive,
                              "No verdict: the night was stopped before anything was measured.", "");
}

void add_doubt(Judgement& verdict, const Doubt& doubt) {
    const std::string clause = describe(doubt);
    const bool passed = verdict.result == Result::pass;
    verdict.doubts.push_back(doubt);
    if (passed) {
        verdict.decide();
        verdict.headline = fmt::format("No verdict: {}. {}", clause, verdict.headline);
    } else {
        verdict.headline += " " + as_sentence(clause);
    }
}

void add_night_finding(Judgement& verdict, Finding finding) {
    const Facts::value_type section{"nightly", "How did the measuring go?"};
    if (std::ranges::count(verdict.sections, section) == 0) {
        verdict.sections.push_back(section);
    }
    verdict.findings.push_back(std::move(finding));
}

Judgement machine_verdict(const std::string& host, std::vector<SubjectVerdict> devices) {
    if (devices.size() == 1) {
        return std::move(devices.front().verdict);
    }
    std::ranges::stable_sort(devices, std::greater(),
                             [](const SubjectVerdict& device) { return badness(device.verdict.result); });
    const SubjectVerdict& worst = devices.front();
    const Result result = worst.verdict.result;
    const auto alike = std::ranges::count(devices, result,
                                          [](const SubjectVerdict& device) { return device.verdict.result; });
    constexpr std::array states{"passed", "failed", "gave no verdict"};
    Judgement machine{.result = result,
                      .title = "The night on " + host,
                      .headline = fmt::format("{} of {} devices {}. {}: {}", alike, devices.size(),
                                              states.at(static_cast<std::size_t>(result)), worst.subject,
                                              worst.verdict.headline),
                      .digest = {.columns = {"device", "result", "answer"}}};
    for (SubjectVerdict& device : devices) {
        merge_device(machine, std::move(device));
    }
    Table table = std::exchange(machine.digest, {});
    add_night_finding(machine,
                      {.id = "nightly/devices",
                       .value = static_cast<double>(devices.size()),
                       .unit = "devices",
                       .summary = fmt::format("The night covered {} devices.", devices.size()),
                       .subject = host,
                       .figures = {{.name = "nightly-devices",
                                    .title = machine.headline,
                                    .caption = "Each device has its own baseline. The worst is first.",
                                    .body = std::move(table),
                                    .lead = true}}});
    return machine;
}

}  // namespace tickproof::nightly
