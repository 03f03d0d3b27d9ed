#include "lab/selftest_findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checks/stamp_faults.hpp"
#include "model/units.hpp"

namespace tickproof::selftest {
namespace {

using Controls = std::map<std::string, JudgedRun>;

struct Wording {
    Verdict verdict;
    const char* verb;
    const char* remedy;
};

// In the order of Catch.
constexpr std::array<Wording, 4> wordings{{
    {Verdict::trusted, "Caught", ""},
    {Verdict::untrusted, "Missed",
     "On this device a pass does not rule this out. Send the self-test's folder to tickproof's maintainers."},
    {Verdict::limited, "Could not decide on", "Run the self-test again on a quiet machine."},
    {Verdict::not_measured, "Could not test",
     "The device's own behaviour hides the plant; `tickproof run` describes it."},
}};

// A planted fault is not the device's, so the finding names no fault.
Finding plant_finding(const Attempt& attempt) {
    const Wording& wording = wordings.at(static_cast<std::size_t>(attempt.outcome));
    return {.id = "selftest/" + attempt.plant.name,
            .verdict = attempt.tries == 0 ? Verdict::not_measured : wording.verdict,
            .summary = fmt::format("{} {}. {}", wording.verb, attempt.plant.what, attempt.account),
            .remedy = wording.remedy,
            .key = attempt.outcome == Catch::missed,
            .details = {{"outcome", std::string(name_of(attempt.outcome))},
                        {"planted", attempt.plant.spec},
                        {"witness", attempt.witness},
                        {"tries", static_cast<double>(attempt.tries)},
                        {"run", attempt.folder}}};
}

// Each kind of fault that the device has of its own, once.
Findings real_faults(const Controls& controls) {
    std::map<Fault, Finding> by_kind;
    for (const auto& [folder, run] : controls) {
        for (const Finding& found : run.judgement.findings) {
            if (found.fault) {
                by_kind.try_emplace(*found.fault,
                                    Finding{.id = fmt::format("selftest/control/{}", name_of(*found.fault)),
                                            .verdict = Verdict::untrusted,
                                            .fault = found.fault,
                                            .summary = "With nothing planted: " + found.summary,
                                            .remedy = found.remedy,
                                            .details = {{"witness", found.id}, {"run", folder}}});
            }
        }
    }
    Findings findings;
    for (auto& [fault, finding] : by_kind) {
        findings.push_back(std::move(finding));
    }
    return findings;
}

Finding control_finding(const Controls& controls) {
    for (const auto& [folder, run] : controls) {
        if (run.judgement.result != Result::pass) {
            Finding finding =
                not_measured("selftest/control", fmt::format("{}: {}", folder, run.judgement.headline),
                             "That run's findings.json gives the cause.");
            finding.key = true;
            return finding;
        }
    }
    return controls.empty() ? not_measured("selftest/control", "No control was run.")
                            : Finding{.id = "selftest/control",
                                      .summary = fmt::format("No fault in {} with nothing planted.",
                                                             show_count(std::ssize(controls), "run"))};
}

// The controls' findings are the only ones so far.
void conclude(Judgement& judgement, std::span<const Attempt> attempts) {
    const auto count = [&](Catch outcome) {
        return std::ranges::count(attempts, outcome, &Attempt::outcome);
    };
    std::vector<std::string_view> faults;
    for (const Finding& finding : judgement.findings) {
        if (finding.fault) {
            faults.push_back(describe_fault(*finding.fault));
        }
    }
    const bool clean = judgement.findings.front().verdict == Verdict::trusted;
    std::string tally =
        fmt::format("{} of {}", count(Catch::caught), show_count(std::ssize(attempts), "planted fault"));
    for (const Catch outcome : {Catch::missed, Catch::undecided, Catch::masked}) {
        tally += count(outcome) == 0 ? "" : fmt::format("; {} {}", count(outcome), name_of(outcome));
    }
    judgement.headline = faults.empty() ? fmt::format("Caught {}; the control {}.", tally,
                                                      clean ? "is clean" : "has no verdict")
                                        : fmt::format("With nothing planted, this device has {}. Caught {}.",
                                                      fmt::join(faults, " and "), tally);
    if (!faults.empty() || count(Catch::missed) > 0) {
        judgement.result = Result::fail;
    } else if (clean && count(Catch::caught) == std::ssize(attempts)) {
        judgement.result = Result::pass;
    }
}

}  // namespace

Judgement judge_attempts(std::span<const Attempt> attempts, const Controls& controls,
                         std::span<const Unplantable> unplantable) {
    Judgement judgement{
        .complete = std::ranges::count(attempts, 0, &Attempt::tries) == 0,
        .sections = {{"selftest", "Is each known fault caught when it is planted on this device?"}},
        .findings = real_faults(controls),
        .digest = {.columns = {"Kind", "Planted", "Outcome", "Witness"}}};
    const char* control = "faulty";
    if (judgement.findings.empty()) {
        judgement.findings = {control_finding(controls)};
        control = judgement.findings.front().verdict == Verdict::trusted ? "clean" : "undecided";
    }
    conclude(judgement, attempts);

    auto& rows = judgement.digest.rows;
    rows.push_back({"control", "nothing", control, ""});
    for (const Attempt& attempt : attempts) {
        judgement.findings.push_back(plant_finding(attempt));
        const std::string tries = attempt.tries > 1 ? fmt::format(" (try {})", attempt.tries) : "";
        rows.push_back({attempt.plant.name, attempt.plant.what,
                        fmt::format("{}{}", name_of(attempt.outcome), tries), attempt.witness});
    }
    for (const auto& [name, reason] : unplantable) {
        judgement.findings.push_back(
            not_measured("selftest/" + name, fmt::format("No layer can plant this: {}.", reason)));
        rows.push_back({name, "no layer can plant it", "not measured", ""});
    }
    judgement.findings.front().figures = {
        {.name = "selftest-plants",
         .title = judgement.headline,
         .caption = "Each row is a run over the fault layer. A plant is caught when the right finding, its "
                    "witness, appears in that run and not in the control.",
         .body = judgement.digest,
         .lead = true}};
    return judgement;
}

}  // namespace tickproof::selftest
