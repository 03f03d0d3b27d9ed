// What load, a CPU quota and throttling can explain. They only ever slow a run.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compare/metric_pair.hpp"
#include "model/device.hpp"
#include "model/judged_run.hpp"
#include "model/metric.hpp"

namespace tickproof {

// Whether it is a kernel's own time on a GPU, which the host cannot touch.
bool runs_on_the_card(const MetricRule& rule, DeviceKind device);

// The largest ratio by which that can have worsened the metric: 1 when it cannot touch it, or infinity.
double most_slowdown(const Disturbance& disturbance, const Metric& metric, DeviceKind device);

bool touches_suite(const Disturbance& disturbance, const std::string& suite);

// `side` is "baseline" or "candidate".
Doubt doubt_of(DisturbanceKind kind, std::string side);

bool was_busy(const JudgedRun& run);

// Where chance can slow the metric, counts a side as disturbed unless all its runs guarded against that.
void allow_for_unsteady_runs(MetricPair& pair, const Side& baseline, const Side& candidate);

// A shared host changes its speed by a fifth within minutes, while no load shows. Work that runs no driver
// code measures that.

// How many times as long such work took in the candidate. Nothing where the sides share too little of it.
std::optional<double> host_slowdown(const std::vector<MetricPair>& pairs);

// The largest ratio by which a host that much slower can have worsened the metric.
double slowdown_by_host(const MetricPair& pair, double host_ratio);

// A host that is shared with other virtual machines slows whole processes, and no load meter shows it.

// On a CPU device a process runs at one of two speeds, by whether its core is shared. So each process of
// these runs counts as no slower than their fastest third, but for what sharing a core cannot explain.
CoreDiscount discount_shared_cores(std::span<std::vector<double>> runs, const MetricRule& rule,
                                   DeviceKind device);

// A slow spell can cover one process's whole trial of a short case, and does so somewhere in most runs. So
// each of the slowest third of a run's processes counts as no slower than the next, if a spell can explain
// all of its excess.
std::vector<double> without_slow_spells(std::vector<double> values, const MetricRule& rule);

}  // namespace tickproof
