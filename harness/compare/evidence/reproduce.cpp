#include "compare/evidence/reproduce.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/evidence/home_paths.hpp"
#include "model/device_identity.hpp"
#include "model/finding.hpp"
#include "model/workloads.hpp"
#include "runner/driver_variables.hpp"
#include "suite/suite.hpp"
#include "system/data_folder.hpp"

namespace tickproof {
namespace {

using Words = std::vector<std::string>;

void add_words(Words& words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
}

std::string full_path(const std::string& path) {
    std::error_code gone;
    const std::filesystem::path full = std::filesystem::canonical(path, gone);
    return gone ? path : full.string();
}

Words plan_words(const Manifest& manifest, const Change& change) {
    const Plan& plan = manifest.plan;
    const std::string only = suite_behind(change);
    const Words suites = only.empty() ? plan.suites : Words{only};
    Words words{"--profile", plan.profile};
    for (const std::string& suite : suites) {
        add_words(words, {"--suite", suite});
    }
    if (runs_workloads(suites)) {
        for (const std::string& path : plan.workloads) {
            add_words(words, {"--workload", path});
        }
        add_words(words, plan.versus.empty() ? Words{} : Words{"--versus", plan.versus});
        add_words(words, plan.precision > 0 ? Words{"--precision", fmt::format("{:g}", 100 * plan.precision)}
                                            : Words{});
    }
    for (const std::string& event : plan.events) {
        add_words(words, {"-e", event});
    }
    if (plan.deadline_s != find_profile(plan.profile).deadline_s) {
        add_words(words, {"--deadline", fmt::to_string(plan.deadline_s)});
    }
    add_words(words, {"--seed", fmt::to_string(plan.seed)});
    return words;
}

Words policy_words(const Policy& policy) {
    Words words;
    if (policy.tolerance) {
        add_words(words, {"--tolerance", fmt::format("{:g}", 100 * *policy.tolerance)});
    }
    if (!policy.source.empty()) {
        add_words(words, {"--policy", full_path(policy.source)});
    }
    return words;
}

// `command` is the verb, with the options that name the drivers.
Words measuring_words(const Words& command, const Manifest& manifest, const Change& change) {
    Words words;
    for (const auto& [name, value] : known_driver_settings(manifest.machine)) {
        words.push_back(fmt::format("{}={}", name, value));
    }
    if (!words.empty()) {
        words.insert(words.begin(), "env");
    }
    words.push_back(own_program());
    add_words(words, command);
    add_words(words, {"--device", device_word(manifest.device)});
    add_words(words, plan_words(manifest, change));
    return words;
}

std::string run_line(const Manifest& manifest, const Change& change) {
    return shell_line_without_home(
        measuring_words({"run", "--driver", manifest.device.library}, manifest, change));
}

std::string ab_line(const Change& change, const ComparedRuns& runs, const Policy& policy) {
    const Manifest& baseline = runs.baseline.front().manifest;
    Words words = measuring_words({"ab", "--baseline-driver", baseline.device.library, "--candidate-driver",
                                   runs.candidate.front().manifest.device.library},
                                  baseline, change);
    add_words(words, policy_words(policy));
    return shell_line_without_home(words);
}

// A rare fault may be in only one of the runs.
const JudgedRun& run_with_fault(const Side& side, const Change& change) {
    const auto found = std::ranges::find_if(side, [&](const JudgedRun& run) {
        return std::ranges::any_of(run.judgement.findings, [&](const Finding& finding) {
            return finding.fault && finding.id == change.id;
        });
    });
    return found == side.end() ? side.front() : *found;
}

std::string baseline_run_line(const Change& change, const ComparedRuns& runs, const Policy& policy) {
    const Manifest& manifest = runs.candidate.front().manifest;
    Words words = measuring_words({"run", "--driver", manifest.device.library}, manifest, change);
    add_words(words, policy_words(policy));
    words.emplace_back("--baseline");
    for (const JudgedRun& run : runs.baseline) {
        words.push_back(full_path(run.source));
    }
    return shell_line_without_home(words);
}

}  // namespace

// A machine may have several like cards, but only one CPU device that matters.
std::string device_word(const Device& device) {
    return device.kind == DeviceKind::cpu ? device.name : identity_of(device).value;
}

bool runs_workloads(const std::vector<std::string>& suites) {
    return std::ranges::any_of(
        suites, [](const std::string& suite) { return registered<FileSuite>().contains(suite); });
}

std::string suite_behind(const Change& change) {
    const std::string section = section_of(change.id);
    return registered<Suite>().contains(section) ? section : "";
}

std::string reproduce_command(const Change& change, const ComparedRuns& runs, const Policy& policy) {
    if (runs.design == Design::interleaved) {
        return ab_line(change, runs, policy);
    }
    return change.fault ? run_line(run_with_fault(runs.candidate, change).manifest, change)
                        : baseline_run_line(change, runs, policy);
}

}  // namespace tickproof
