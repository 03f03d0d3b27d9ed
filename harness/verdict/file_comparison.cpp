#include "verdict/file_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/units.hpp"
#include "verdict/differences.hpp"
#include "verdict/file_noise.hpp"

namespace tickproof {
namespace {

constexpr const char* tool_key = "Tool";
constexpr const char* failed_id = "benchmarks/failed";
constexpr const char* skipped_id = "benchmarks/skipped";

// A loop timed by the host can take a few nanoseconds, so the usual half microsecond would hide any change.
// This is about a cycle.
constexpr double least_loop_change_ns = 0.3;

std::string file_fact(const ImportedFile& file, std::string_view label) {
    const auto found =
        std::ranges::find_if(file.facts, [&](const auto& fact) { return fact.first == label; });
    return found == file.facts.end() ? "" : found->second;
}

Manifest manifest_of_file(const ImportedFile& file) {
    const bool nvbench = file.kind == FileKind::nvbench;
    Manifest manifest{.started = file_fact(file, "Date"), .complete = true};
    manifest.plan.profile.clear();
    manifest.plan.suites = {"benchmarks"};
    manifest.device.kind = nvbench ? DeviceKind::gpu : DeviceKind::other;
    manifest.device.name = file_fact(file, "Devices");
    const std::string cpus = file_fact(file, "CPUs");
    manifest.machine = {{tool_key, nvbench ? "nvbench" : "Google Benchmark"},
                        {"hostname", file_fact(file, "Host")},
                        {"cpu", cpus.empty() ? "" : cpus + " CPUs"},
                        {"Library version", file_fact(file, "Library version")},
                        {"Library build", file_fact(file, "Library build")}};
    for (const ImportedWarning& warning : file.warnings) {
        manifest.notices.push_back(warning.summary);
    }
    return manifest;
}

MetricRule benchmark_rule(const std::string& name) {
    return {.id = name, .label = "the time of " + name, .gating = true};
}

std::set<std::string> measured_benchmarks(const Side& side) {
    std::set<std::string> names;
    for (const JudgedRun& file : side) {
        for (const Metric& metric : file.judgement.metrics) {
            names.insert(metric.rule.id);
        }
    }
    return names;
}

// Why, by name.
std::map<std::string, std::string> unmeasured_benchmarks(const Side& side, std::string_view id) {
    std::map<std::string, std::string> reasons;
    for (const JudgedRun& file : side) {
        for (const Finding& finding : file.judgement.findings) {
            if (finding.id == id) {
                reasons.emplace(finding.subject, finding.summary);
            }
        }
    }
    return reasons;
}

// A benchmark that the baseline measured, or that newly fails, must keep the comparison from passing. Returns
// why the candidate lacks each of those. What neither side measured is only noted.
std::map<std::string, std::string> declare_losses(Side& baseline, Side& candidate,
                                                  std::vector<std::string>& notices) {
    const std::set<std::string> expected = measured_benchmarks(baseline);
    const auto failed_before = unmeasured_benchmarks(baseline, failed_id);
    std::map<std::string, std::string> losses;
    for (const bool failed : {true, false}) {
        std::vector<std::string> others;
        for (const auto& [name, reason] : unmeasured_benchmarks(candidate, failed ? failed_id : skipped_id)) {
            if (expected.contains(name) || (failed && !failed_before.contains(name))) {
                for (Side* side : {&baseline, &candidate}) {
                    side->front().judgement.metrics.push_back({.rule = benchmark_rule(name), .unit = "ns"});
                }
                losses.emplace(name, reason);
            } else {
                others.push_back(name);
            }
        }
        if (!others.empty()) {
            notices.push_back(fmt::format(
                "Not compared: {} that {}, such as {}.", show_count(std::ssize(others), "benchmark"),
                failed ? "failed on both sides" : "the candidate skipped and the baseline did not measure",
                others.front()));
        }
    }
    return losses;
}

void note_warnings(const Side& side, const char* name, std::vector<std::string>& notices) {
    const auto warns = [](const JudgedRun& file) { return !file.manifest.notices.empty(); };
    if (const auto first = std::ranges::find_if(side, warns); first != side.end()) {
        notices.push_back(
            fmt::format("Warnings in {}, such as {}: {}",
                        show_count(std::ranges::count_if(side, warns), fmt::format("{} file", name)),
                        first->source, fmt::join(first->manifest.notices, " ")));
    }
}

}  // namespace

JudgedRun run_of_file(const ImportedFile& file) {
    JudgedRun run{.source = file.path, .manifest = manifest_of_file(file)};
    const auto leave_out = [&](const std::string& name, bool failed, const std::string& cause) {
        run.judgement.findings.push_back({.id = failed ? failed_id : skipped_id,
                                          .verdict = Verdict::not_measured,
                                          .summary = fmt::format("In {}, {} {}", file.path, name, cause),
                                          .subject = name});
    };
    for (const ImportedBenchmark& benchmark : file.benchmarks) {
        if (!std::isfinite(benchmark.time_ns) || benchmark.time_ns <= 0) {
            leave_out(benchmark.name, true, "has a time that is not a positive number.");
            continue;
        }
        Metric& metric = run.judgement.metrics.emplace_back(
            Metric{.rule = benchmark_rule(benchmark.name), .unit = "ns", .values = {benchmark.time_ns}});
        metric.rule.least_change = benchmark.own_timer ? 0 : least_loop_change_ns;
    }
    for (const UnusedRow& row : file.unused) {
        leave_out(row.name, row.failed,
                  fmt::format("{} ({}).", row.failed ? "failed" : "was skipped", row.reason));
    }
    return run;
}

std::string tool_behind(const JudgedRun& run) {
    return machine_fact(run, tool_key);
}

Judgement compare_files(Side baseline, Side candidate, const Policy& policy) {
    std::vector<std::string> notices;
    const auto losses = declare_losses(baseline, candidate, notices);
    note_warnings(baseline, "baseline", notices);
    note_warnings(candidate, "candidate", notices);
    Judgement judgement = compare(baseline, candidate, policy, Design::files);
    judgement.title = fmt::format("Comparison of {} files", tool_behind(candidate.front()));
    judgement.notices.insert(judgement.notices.end(), notices.begin(), notices.end());
    for (Change& change : judgement.changes) {
        if (change.outcome != Outcome::missing && (change.ratio || !losses.contains(change.id))) {
            continue;
        }
        change.summary = losses.contains(change.id) ? losses.at(change.id) : change.summary;
        change.remedy = "Have the candidate measure it, or waive it in a policy.";
    }
    return judgement;
}

}  // namespace tickproof
