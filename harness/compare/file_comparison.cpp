#include "compare/file_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "compare/policy.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

constexpr const char* tool_key = "Tool";
constexpr const char* mean_suffix = "/mean";
constexpr const char* warning_id = "benchmarks/context";
constexpr const char* failed_id = "benchmarks/failed";
constexpr const char* skipped_id = "benchmarks/skipped";

// A loop timed by the host can take a few nanoseconds, so the usual half microsecond would hide any change.
// This is about a cycle.
constexpr double least_loop_change_ns = 0.3;

// One repetition in ten at three times the others.
constexpr double mean_tolerance = 0.2;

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

    return manifest;
}

MetricRule benchmark_rule(const std::string& name) {
    return {.id = name, .label = "the time of " + name, .gating = true};
}

// The median of the repetitions cannot see slow ones, which users pay for too.
Metric mean_metric(Metric median, double mean_ns) {
    median.rule = {.id = median.rule.id + mean_suffix,
                   .label = "the mean time of " + median.rule.id,
                   .aspect = Aspect::mean,
                   .tolerance = mean_tolerance,
                   .least_change = median.rule.least_change};
    median.values = {mean_ns};
    return median;
}

std::set<std::string> measured_benchmarks(const Side& side) {
    std::set<std::string> names;
    for (const JudgedRun& file : side) {
        for (const Metric& metric : file.judgement.metrics) {
            if (metric.rule.gating) {
                names.insert(metric.rule.id);
            }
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

// What a policy says of a benchmark holds for its mean too, unless it names that.
Policy covering_means(const Policy& policy, const Side& candidate) {
    Policy wider = policy;
    std::set<std::string> names;
    for (const JudgedRun& file : candidate) {
        for (const Metric& metric : file.judgement.metrics) {
            names.insert(metric.rule.id);
        }
    }
    for (const std::string& name : names) {
        if (!names.contains(name + mean_suffix)) {
            continue;
        }
        if (const Policy::Tolerance* own = tolerance_rule(policy, name)) {
            wider.tolerances.insert(
                wider.tolerances.begin(),
                {name + mean_suffix, std::max(own->share, mean_tolerance), own->absolute});
        }
        for (Policy::Waiver waiver : policy.waivers) {
            if (waiver.expires >= policy.today &&
                pattern_matches(std::exchange(waiver.pattern, name + mean_suffix), name)) {
                wider.waivers.push_back(std::move(waiver));
            }
        }
    }
    return wider;
}

Finding contents_of_sides(const Side& baseline, const Side& candidate) {
    std::set<std::string> names = measured_benchmarks(baseline);
    names.merge(measured_benchmarks(candidate));
    const auto skipped = unmeasured_benchmarks(candidate, skipped_id);
    const auto failed = unmeasured_benchmarks(candidate, failed_id);
    for (const auto* reasons : {&skipped, &failed}) {
        for (const auto& [name, reason] : *reasons) {
            names.insert(name);
        }
    }
    const std::string noun = tool_behind(candidate.front()) == "nvbench" ? "state" : "benchmark";
    return {.id = "comparison/contents",
            .value = static_cast<double>(names.size()),
            .unit = noun + "s",
            .summary = fmt::format("The files hold {}; in the candidate, {} skipped and {} failed.",
                                   show_count(std::ssize(names), noun), skipped.size(), failed.size()),
            .details = {{noun + "s", static_cast<double>(names.size())},
                        {"skipped", static_cast<double>(skipped.size())},
                        {"failed", static_cast<double>(failed.size())}}};
}

void note_warnings(const Side& baseline, const Side& candidate, std::vector<std::string>& notices) {
    // By remedy, since a summary may hold its file's own numbers.
    std::map<std::string, std::vector<const Finding*>> warnings;
    for (const Side* side : {&baseline, &candidate}) {
        for (const JudgedRun& file : *side) {
            for (const Finding& finding : file.judgement.findings) {
                if (finding.id == warning_id) {
                    warnings[finding.remedy].push_back(&finding);
                }
            }
        }
    }
    for (const auto& [remedy, alike] : warnings) {
        notices.push_back(fmt::format(
            "In {}: {}", alike.size() == 1 ? alike.front()->subject : show_count(std::ssize(alike), "file"),
            alike.front()->summary));
    }
}

}  // namespace

JudgedRun run_of_file(const ImportedFile& file) {
    JudgedRun run{.source = file.path, .manifest = manifest_of_file(file)};
    const auto leave_out = [&](const std::string& name, bool failed, const std::string& cause) {
        run.judgement.findings.push_back({.id = failed ? failed_id : skipped_id,
                                          .verdict = Grade::not_measured,
                                          .summary = fmt::format("The benchmark {} {}", name, cause),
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
        if (benchmark.mean_ns) {
            run.judgement.metrics.push_back(mean_metric(metric, *benchmark.mean_ns));
        }
    }
    for (const UnusedRow& row : file.unused) {
        leave_out(row.name, row.failed,
                  fmt::format("{} ({}).", row.failed ? "failed" : "was skipped", row.reason));
    }
    for (const ImportedWarning& warning : file.warnings) {
        run.judgement.findings.push_back({.id = warning_id,
                                          .verdict = Grade::limited,
                                          .summary = warning.summary,
                                          .remedy = warning.remedy,
                                          .subject = file.path});
    }
    return run;
}

std::string tool_behind(const JudgedRun& run) {
    return machine_fact(run.manifest, tool_key);
}

Judgement compare_files(Side baseline, Side candidate, const Policy& policy,
                        const ComparisonOptions& options) {
    std::vector<std::string> notices;
    const auto losses = declare_losses(baseline, candidate, notices);
    note_warnings(baseline, candidate, notices);
    Judgement judgement = compare(baseline, candidate, covering_means(policy, candidate), options);
    judgement.title = fmt::format("Comparison of {} files", tool_behind(candidate.front()));
    judgement.notices.insert(judgement.notices.end(), notices.begin(), notices.end());
    judgement.findings.push_back(contents_of_sides(baseline, candidate));
    for (Change& change : judgement.changes) {
        if (change.outcome != Outcome::missing && (change.ratio || !losses.contains(change.id))) {
            continue;
        }
        change.summary = losses.contains(change.id) ? losses.at(change.id) : change.summary;
        change.remedy = "Have the candidate measure it, or take it out of the baseline's files.";
    }
    return judgement;
}

}  // namespace tickproof
