#pragma once

#include <vector>

#include "model/run.hpp"

namespace tickproof {

// Caches beat memory and load lowers a measured peak, so only this many times the best rate is impossible.
constexpr double impossible_speed_up = 4;

// For each sample of each trial, the time in ns under which its command cannot have run. It comes from the
// bytes moved and from the best host time of the same command, so a workload need declare nothing.
std::vector<std::vector<double>> command_floors(const Run& run);

}  // namespace tickproof
