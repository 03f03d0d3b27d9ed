#pragma once

#include <functional>
#include <span>
#include <vector>

namespace tickproof {

// How many times slower `victim` runs while all of `aggressors` are busy.
using Slowdown = std::function<double(int victim, std::span<const int> aggressors)>;

// Finds, for each CPU, one that slows it by at least `threshold`, if any does. It halves the suspects each
// time, so 256 CPUs take about a thousand tries and not 65,280. The last try for each CPU is of the pair
// alone.
void search_partners(std::span<const int> cpus, double threshold, const Slowdown& slowdown);

}  // namespace tickproof
