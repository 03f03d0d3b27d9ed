#pragma once

// Judged runs with chosen metrics and faults, for comparisons to read.

#include <algorithm>

#include "compare/comparison.hpp"
#include "model/finding.hpp"

namespace tickproof::made_runs {

// Six processes about `level`, with a standard deviation of `noise` times it.
inline std::vector<double> about(double level, double noise = 0.002) {
    std::vector<double> values{-1.4, 0.6, -0.4, 1.4, -0.6, 0.4};
    std::ranges::transform(values, values.begin(), [&](double z) { return level * (1 + noise * z); });
    return values;
}

inline Metric metric(MetricRule rule, double level, std::string unit = "ns") {
    rule.label = rule.id;
    return {.rule = std::move(rule), .unit = std::move(unit), .values = about(level)};
}

inline JudgedRun quiet_run() {
    const auto part = [](const char* id, Place place) {
        return metric({.id = id, .place = place, .by_events = place != Place::enqueue, .part_of = "a/launch"},
                      3000);
    };
    return {
        .source = "run",
        .manifest = {.plan = {.suites = {"a", "b"}},
                     .machine = {{"hostname", "node1"}},
                     .device = {.kind = DeviceKind::gpu,
                                .name = "Card",
                                .platform = "Vendor",
                                .library = "driver",
                                .uuid = "aaaa"},
                     .libraries = {{"driver", "d1"}}},
        .judgement = {
            .findings = {{.id = "a/launch"}, {.id = "b/kernel"}},
            .metrics =
                {metric({.id = "a/launch", .gating = true}, 12'000), part("a/launch/call", Place::enqueue),
                 part("a/launch/queue", Place::queue), part("a/launch/wake_up", Place::wake_up),
                 metric({.id = "a/tail", .aspect = Aspect::tail}, 30'000),
                 metric({.id = "a/slope", .aspect = Aspect::counter, .place = Place::counter}, 1, "×"),
                 metric({.id = "b/kernel",
                         .place = Place::execution,
                         .gating = true,
                         .by_events = true,
                         .host_twin = "b/host"},
                        400'000),
                 metric({.id = "b/host", .place = Place::execution}, 420'000),
                 metric({.id = "b/clock", .place = Place::gpu_clock, .part_of = "b/kernel"}, 1980, "MHz"),
                 metric({.id = "b/rate", .place = Place::transfer, .gating = true, .higher_is_better = true},
                        50, "GB/s")},
            .checks = {{{FaultSite::events, "a"}, 10},
                       {{FaultSite::events, "b"}, 10},
                       {{FaultSite::workload, "a"}, 10},
                       {{FaultSite::workload, "b"}, 10}}}};
}

inline Metric& metric_in(JudgedRun& run, const std::string& id) {
    Metrics& metrics = run.judgement.metrics;
    return metrics.at(std::ranges::find(metrics, id, [](const Metric& one) { return one.rule.id; }) -
                      metrics.begin());
}

inline JudgedRun with_levels(const std::map<std::string, double>& levels, JudgedRun run = quiet_run()) {
    for (const auto& [id, level] : levels) {
        metric_in(run, id).values = about(level);
    }
    return run;
}

// In all ten trials of a form of workload, which is the id's suite unless it is given.
inline JudgedRun with_fault(std::string id, Fault fault, const std::string& form = "",
                            JudgedRun run = quiet_run()) {
    const bool of_events = id.find("/stamps/") != std::string::npos;
    const FaultScope scope{of_events ? FaultSite::events : FaultSite::workload,
                           form.empty() ? section_of(id) : form};
    run.judgement.findings.push_back({.id = std::move(id),
                                      .verdict = Grade::untrusted,
                                      .fault = fault,
                                      .reports = {{fault, scope, 1, 10, 10}}});
    return run;
}

// By other programs, which can explain up to twice the time.
inline JudgedRun busy(JudgedRun run = quiet_run()) {
    run.judgement.findings.push_back({.id = "load/busy", .verdict = Grade::limited, .incidental = true});
    run.judgement.disturbances = {{.most_slowdown = 2}};
    return run;
}

inline Judgement against_quiet(const JudgedRun& candidate, const Policy& policy = {}) {
    return compare({quiet_run()}, {candidate}, policy);
}

inline Change change_in(const Judgement& judgement, const std::string& id) {
    return judgement.changes.at(std::ranges::find(judgement.changes, id, &Change::id) -
                                judgement.changes.begin());
}

}  // namespace tickproof::made_runs
