#include "compare/file_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "compare/machine_pool.hpp"
#include "compare/policy.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

constexpr const char* tool_key = "Tool";
constexpr const char* mean_suffix = "/mean";
constexpr const char* warning_id = "benchmarks/context";

using BenchmarkState = BenchmarkTime::State;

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
    const bool on_gpu =
        file.tool == Tool::nvbench || (file.kind == FileKind::profile &&
                                       std::ranges::any_of(file.benchmarks, &ImportedBenchmark::own_timer));
    Manifest manifest{
        .started = file_fact(file, "Date"), .complete = true, .machine = machine_of_file(file.machine)};
    manifest.plan.profile.clear();
    manifest.plan.suites = {"benchmarks"};
    manifest.device.kind = on_gpu ? DeviceKind::gpu : DeviceKind::other;
    manifest.device.name = file.machine.gpus;
    manifest.machine[tool_key] = name_of(file.tool);
    for (const char* label : {"Library version", "Library build", "Python"}) {
        manifest.machine[label] = file_fact(file, label);
    }
    return manifest;
}

MetricRule benchmark_rule(const std::string& name) {
    return {.id = name, .label = "the time of " + name, .gating = true};
}

// The median of the repetitions cannot see slow ones, which users pay for too.
MetricRule mean_rule(const std::string& name) {
    return {.id = name + mean_suffix,
            .label = "the mean time of " + name,
            .aspect = Aspect::mean,
            .tolerance = mean_tolerance};
}

// The files without their times, but for the first, whose metrics have a value from each.
Side with_joined_metrics(const Side& files) {
    Side side;
    Metrics metrics;
    std::unordered_map<std::string_view, std::size_t> typical;
    std::unordered_map<std::string_view, std::size_t> means;
    const auto add = [&](auto& positions, const BenchmarkTime& time, MetricRule (*rule)(const std::string&),
                         double ns) {
        const auto [position, first] = positions.try_emplace(*time.name, metrics.size());
        if (first) {
            metrics.push_back({.rule = rule(*time.name), .unit = "ns"});
            metrics.back().rule.least_change =
                time.state == BenchmarkState::by_own_timer ? 0 : least_loop_change_ns;
        }
        metrics[position->second].values.push_back(ns);
    };
    for (const JudgedRun& file : files) {
        side.push_back({file.source, file.manifest, file.judgement});
        for (const BenchmarkTime& time : file.benchmarks) {
            if (time.typical_ns > 0) {
                add(typical, time, benchmark_rule, time.typical_ns);
            }
            if (time.mean_ns > 0) {
                add(means, time, mean_rule, time.mean_ns);
            }
        }
    }
    side.front().judgement.metrics = std::move(metrics);
    return side;
}

std::set<std::string> measured_benchmarks(const Side& side) {
    std::set<std::string> names;
    for (const Metric& metric : side.front().judgement.metrics) {
        if (metric.rule.gating && !metric.values.empty()) {
            names.insert(metric.rule.id);
        }
    }
    return names;
}

// Why a side's benchmarks have no time in some file, by name.
struct Unmeasured {
    std::map<std::string, std::string> failed;
    std::map<std::string, std::string> skipped;

    explicit Unmeasured(const Side& files) {
        for (const JudgedRun& file : files) {
            for (const BenchmarkTime& time : file.benchmarks) {
                auto& reasons = time.state == BenchmarkState::failed ? failed : skipped;
                if (time.cause != nullptr && !reasons.contains(*time.name)) {
                    reasons[*time.name] = fmt::format("The benchmark {} {}", *time.name, *time.cause);
                }
            }
        }
    }
};

// A benchmark that the baseline measured, or that newly fails, must keep the comparison from passing. Returns
// why the candidate lacks each of those. What neither side measured is only noted.
std::map<std::string, std::string> declare_losses(Side& baseline, Side& candidate, const Unmeasured& before,
                                                  const Unmeasured& after,
                                                  std::vector<std::string>& notices) {
    const std::set<std::string> expected = measured_benchmarks(baseline);
    std::map<std::string, std::string> losses;
    for (const bool failed : {true, false}) {
        std::vector<std::string> others;
        for (const auto& [name, reason] : failed ? after.failed : after.skipped) {
            if (expected.contains(name) || (failed && !before.failed.contains(name))) {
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

Finding contents_of_sides(const Side& baseline, const Side& candidate, const Unmeasured& after) {
    std::set<std::string> names = measured_benchmarks(baseline);
    names.merge(measured_benchmarks(candidate));
    const auto& [failed, skipped] = after;
    for (const auto* reasons : {&skipped, &failed}) {
        for (const auto& [name, reason] : *reasons) {
            names.insert(name);
        }
    }
    const std::string noun(timed_noun(named<Tool>(tool_behind(candidate.front())).value_or(Tool::none)));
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

JudgedRun run_of_file(const ImportedFile& file, const std::shared_ptr<SharedTexts>& texts) {
    JudgedRun run{.source = file.path, .manifest = manifest_of_file(file), .texts = texts};
    run.benchmarks.reserve(file.benchmarks.size() + file.unused.size());
    const auto shared = [&](const std::string& text) { return &*texts->insert(text).first; };
    const auto leave_out = [&](const std::string& name, bool failed, const std::string& cause) {
        run.benchmarks.push_back({.name = shared(name),
                                  .cause = shared(cause),
                                  .state = failed ? BenchmarkState::failed : BenchmarkState::skipped});
    };
    for (const ImportedBenchmark& benchmark : file.benchmarks) {
        if (!std::isfinite(benchmark.time_ns) || benchmark.time_ns <= 0) {
            leave_out(benchmark.name, true, "has a time that is not a positive number.");
        } else if (benchmark.time_ns < benchmark.least_ns()) {
            leave_out(benchmark.name, true,
                      "has a time far below one cycle, so its work was probably optimised away.");
        } else {
            run.benchmarks.push_back({.name = shared(benchmark.name),
                                      .typical_ns = benchmark.time_ns,
                                      .mean_ns = benchmark.mean_ns > 0 ? *benchmark.mean_ns : 0,
                                      .state = benchmark.own_timer ? BenchmarkState::by_own_timer
                                                                   : BenchmarkState::by_host_clock});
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
                                          .subject = file.path,
                                          .incidental = true});
    }
    return run;
}

std::string tool_behind(const JudgedRun& run) {
    return machine_fact(run.manifest, tool_key);
}

Judgement compare_files(const Side& baseline_files, const Side& candidate_files, const Policy& policy,
                        const ComparisonOptions& options) {
    std::vector<std::string> notices;
    Side baseline = with_joined_metrics(baseline_files);
    Side candidate = with_joined_metrics(candidate_files);
    const std::optional<Finding> pool = form_pool(baseline, candidate);
    const Unmeasured unmeasured(candidate_files);
    const auto losses = declare_losses(baseline, candidate, Unmeasured(baseline_files), unmeasured, notices);
    note_warnings(baseline, candidate, notices);
    Judgement judgement = compare(baseline, candidate, covering_means(policy, candidate), options);
    if (pool) {
        notices.push_back(pool->summary);
        std::ranges::replace_if(
            judgement.findings, [&](const Finding& finding) { return finding.id == pool->id; }, *pool);
    }
    judgement.title = fmt::format("Comparison of {} files", tool_behind(candidate.front()));
    judgement.notices.insert(judgement.notices.end(), notices.begin(), notices.end());
    judgement.findings.push_back(contents_of_sides(baseline, candidate, unmeasured));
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
