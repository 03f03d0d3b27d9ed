#pragma once

#include <cstddef>
#include <vector>

#include "stats/summary.hpp"

namespace tickproof {

// A level counts once it has lasted this many values.
constexpr std::size_t shortest_level = 5;

// Where a series of finite values steps to a new level: the index of each level's first value, ascending.
// Neighbours may be correlated. Spikes of one or two values and steady slopes are no steps. `chance` is about
// the most with which a series that never changed gets one. Takes n log n time.
std::vector<std::size_t> find_change_points(Values values, double chance);

}  // namespace tickproof
