#pragma once

#include <optional>

#include "compare/movement.hpp"

namespace tickproof {

// Where the change of a metric arose, from its parts, its host twin and the GPU's clock. `clock_ratio` is the
// candidate's clock over the baseline's.
Place place_change(const MetricPair& pair, const Movement& movement, const std::vector<MetricPair>& pairs,
                   Design design, std::optional<double> clock_ratio);

// As kernels measured it, or else as telemetry reported it. Empty when a side has neither.
std::optional<double> gpu_clock_ratio(const Side& baseline, const Side& candidate,
                                      const std::vector<MetricPair>& pairs);

}  // namespace tickproof
