#pragma once

// What load, a CPU quota and throttling can explain. They only ever slow a run.

#include <optional>

#include "model/judged_run.hpp"

namespace tickproof {

// Whether it is a kernel's own time on a GPU, which the host cannot touch.
bool runs_on_the_card(const MetricRule& rule, DeviceKind device);

// The largest ratio by which that can have worsened the metric: 1 when it cannot touch it, or infinity.
double most_slowdown(const Disturbance& disturbance, const Metric& metric, DeviceKind device);

bool touches_suite(const Disturbance& disturbance, const std::string& suite);

// `side` is "baseline" or "candidate".
Doubt doubt_of(DisturbanceKind kind, std::string side);

bool was_busy(const JudgedRun& run);

}  // namespace tickproof
