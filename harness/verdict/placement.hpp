#pragma once

#include <optional>

#include "verdict/movement.hpp"

namespace tickproof {

// Where the change of a metric arose, from its parts, its host twin and the GPU's clock. `clock_ratio` is the
// candidate's clock over the baseline's.
Place place_change(const MetricPair& pair, const Movement& movement, const std::vector<MetricPair>& pairs,
                   Design design, std::optional<double> clock_ratio);

// Empty when a side does not record the GPU's clock.
std::optional<double> gpu_clock_ratio(const Side& baseline, const Side& candidate);

}  // namespace tickproof
