#include "tools/selftest/selftest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "judge/events/stamp_faults.hpp"
#include "model/device.hpp"
#include "model/units.hpp"
#include "runner/measure.hpp"
#include "runner/worker_process.hpp"
#include "runs/findings_file.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/judge/run_facts.hpp"
#include "runs/run_folder.hpp"
#include "system/data_folder.hpp"
#include "system/interrupt.hpp"

namespace tickproof::selftest {
namespace {

// Under OpenCL a layer plants the faults, beneath the API. CUDA has no layers, so there the back end does.
const char* fault_variable(const std::string& api) {
    return api == cuda_api ? "TICKPROOF_INJECT" : "TICKPROOF_FAULT";
}

void keep_cases_of(const RunRequest& request, std::vector<Job>& jobs) {
    std::erase_if(jobs, [&](const Job& job) {
        return std::ranges::none_of(request.site->cases,
                                    [&](const std::string& start) { return job.name.starts_with(start); });
    });
    for (Job& job : jobs) {
        // A case that the suite runs once only calibrates.
        job.processes = job.processes == 1 ? 1 : request.processes;
    }
}

// Throws Interrupted, after storing what was measured.
JudgedRun run_request(const PreparedRun& prepared, const RunRequest& request, std::uint64_t seed,
                      const std::filesystem::path& parent) {
    Manifest manifest = prepared.manifest;
    manifest.plan.suites = {request.site->suite};
    manifest.plan.seed = seed;
    manifest.plan.deadline_s = request.deadline_s.value_or(manifest.plan.deadline_s);
    manifest.notices.push_back(fmt::format("A self-test ran part of this suite with {}='{}'.",
                                           fault_variable(manifest.device.api), request.spec));
    Environment environment = prepared.environment();
    environment[fault_variable(manifest.device.api)] = request.spec;

    const std::filesystem::path folder = claim_folder(parent / request.folder);
    const Run run = measure(manifest, environment, folder, Display::nothing,
                            [&](std::vector<Job>& jobs) { keep_cases_of(request, jobs); });
    JudgedRun judged{request.folder, run.manifest, judge_run(run)};
    replace_file(folder / "findings.json", findings_text(judged.judgement));
    if (interrupted()) {
        throw Interrupted{};
    }
    return judged;
}

}  // namespace

PreparedRun prepare(const DeviceOptions& device) {
    if (survey_offer(device).drivers->api() == cuda_api) {
        return prepare_run(device, {}, {{fault_variable(cuda_api), ""}});
    }
    // The first in the list lies next to the driver, which is where a driver's fault belongs.
    std::string layers = find_fault_layer();
    if (const char* own = std::getenv("OPENCL_LAYERS"); own != nullptr && *own != '\0') {
        layers += fmt::format(":{}", own);
    }
    return prepare_run(device, {}, {{"OPENCL_LAYERS", layers}, {fault_variable(opencl_api), ""}});
}

Judgement run(const PreparedRun& prepared, std::span<const InjectedFault> injections,
              std::span<const NotInjectable> not_injectable, const std::filesystem::path& folder) {
    const Manifest& manifest = prepared.manifest;
    std::uint64_t seed = manifest.plan.seed;
    Injector injector(
        [&](const RunRequest& request) { return run_request(prepared, request, seed++, folder); });
    std::vector<Attempt> attempts;
    try {
        for (const InjectedFault& injection : injections) {
            print_progress(
                fmt::format("[{}/{}] Injecting {}", attempts.size() + 1, injections.size(), injection.what));
            attempts.push_back(injector.attempt(injection));
        }
    } catch (const Interrupted&) {
        for (const InjectedFault& injection : injections.subspan(attempts.size())) {
            attempts.push_back({.injection = injection, .account = "The self-test was interrupted."});
        }
    }

    Judgement judgement = judge_attempts(attempts, injector.controls(), not_injectable);
    judgement.title = "Self-test on " + title_of(manifest.device);
    Run whole{.manifest = manifest};
    whole.manifest.complete = true;
    judgement.about = about_run(manifest);
    judgement.notices = run_notices(whole);
    if (!judgement.complete) {
        judgement.notices.emplace_back("The self-test was interrupted.");
    }
    // The first table describes a single run.
    judgement.facts = run_facts(whole);
    judgement.facts.front() = {"Self-test", {{"Started", manifest.started}, {"tickproof", manifest.version}}};
    return judgement;
}

namespace {

using Controls = std::map<std::string, JudgedRun>;

struct Wording {
    Grade verdict;
    const char* verb;
    const char* remedy;
};

// In the order of Catch.
constexpr std::array<Wording, 4> wordings{{
    {Grade::trusted, "Caught", ""},
    {Grade::untrusted, "Missed",
     "On this device a pass does not rule this out. Send the self-test's folder to tickproof's maintainers."},
    {Grade::limited, "Could not decide on", "Run the self-test again on a quiet machine."},
    {Grade::not_measured, "Could not test",
     "The device's own behaviour hides the injected fault; `tickproof run` describes it."},
}};

// A planted fault is not the device's, so the finding names no fault.
Finding injection_finding(const Attempt& attempt) {
    const Wording& wording = wordings.at(static_cast<std::size_t>(attempt.outcome));
    return {.id = "selftest/" + attempt.injection.name,
            .verdict = attempt.tries == 0 ? Grade::not_measured : wording.verdict,
            .summary = fmt::format("{} {}. {}", wording.verb, attempt.injection.what, attempt.account),
            .remedy = wording.remedy,
            .key = attempt.outcome == Catch::missed,
            .details = {{"outcome", std::string(name_of(attempt.outcome))},
                        {"planted", attempt.injection.spec},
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
                                            .verdict = Grade::untrusted,
                                            .fault = found.fault,
                                            .summary = "With nothing injected: " + found.summary,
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
                                      .summary = fmt::format("No fault in {} with nothing injected.",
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
    const bool clean = judgement.findings.front().verdict == Grade::trusted;
    std::string tally =
        fmt::format("{} of {}", count(Catch::caught), show_count(std::ssize(attempts), "injected fault"));
    for (const Catch outcome : {Catch::missed, Catch::undecided, Catch::masked}) {
        tally += count(outcome) == 0 ? "" : fmt::format("; {} {}", count(outcome), name_of(outcome));
    }
    judgement.headline = faults.empty() ? fmt::format("Caught {}; the control {}.", tally,
                                                      clean ? "is clean" : "has no verdict")
                                        : fmt::format("With nothing injected, this device has {}. Caught {}.",
                                                      fmt::join(faults, " and "), tally);
    if (!faults.empty() || count(Catch::missed) > 0) {
        judgement.result = Result::fail;
    } else if (clean && count(Catch::caught) == std::ssize(attempts)) {
        judgement.result = Result::pass;
    }
}

}  // namespace

Judgement judge_attempts(std::span<const Attempt> attempts, const Controls& controls,
                         std::span<const NotInjectable> not_injectable) {
    Judgement judgement{
        .complete = std::ranges::count(attempts, 0, &Attempt::tries) == 0,
        .sections = {{"selftest", "Is each known fault caught when it is injected on this device?"}},
        .findings = real_faults(controls),
        .digest = {.columns = {"Kind", "Injected", "Outcome", "Caught by"}}};
    const char* control = "faulty";
    if (judgement.findings.empty()) {
        judgement.findings = {control_finding(controls)};
        control = judgement.findings.front().verdict == Grade::trusted ? "clean" : "undecided";
    }
    conclude(judgement, attempts);

    auto& rows = judgement.digest.rows;
    rows.push_back({"control", "nothing", control, ""});
    for (const Attempt& attempt : attempts) {
        judgement.findings.push_back(injection_finding(attempt));
        const std::string tries = attempt.tries > 1 ? fmt::format(" (try {})", attempt.tries) : "";
        rows.push_back({attempt.injection.name, attempt.injection.what,
                        fmt::format("{}{}", name_of(attempt.outcome), tries), attempt.witness});
    }
    for (const auto& [name, reason] : not_injectable) {
        judgement.findings.push_back(
            not_measured("selftest/" + name, fmt::format("This cannot be injected: {}.", reason)));
        rows.push_back({name, "it cannot be injected", "not measured", ""});
    }
    judgement.findings.front().figures = {
        {.name = "selftest-plants",
         .title = judgement.headline,
         .caption = "Each row is a run with one fault injected. It is caught when the right finding "
                    "appears in that run, and not in the control run, which has none.",
         .body = judgement.digest,
         .lead = true}};
    return judgement;
}

}  // namespace tickproof::selftest
