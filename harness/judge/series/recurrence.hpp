#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "stats/summary.hpp"

namespace tickproof {

// A period must fit into the series this many times.
constexpr std::size_t fewest_cycles = 5;

// Slow values that come back at a regular distance.
struct Recurrence {
    double period = 0;
    double excess = 0;  // how far they typically lie above the median
};

// A stall exceeds the median by both of these, and by two ticks.
struct StallSize {
    double share = 0;  // of the median
    double ns = 0;
};
// In a series of any unit. A regular return is what proves it, so it may be small.
constexpr StallSize recurring_stall{.share = 0.1};
// From launch to launch: above a page fault or a timer interrupt in the harness itself.
constexpr StallSize launch_stall{.share = 0.5, .ns = 25'000};
// With no period to prove it: far beyond what scheduling adds to most runs.
constexpr StallSize lone_stall{.share = 4, .ns = 200'000};

// The `least_excess` that makes a value of this series a stall.
double least_stall(Values series, StallSize size, double tick = 0);

// A value above this is slow: at least `least_excess` over the median, and clear of the ordinary scatter.
double slow_threshold(Values series, double least_excess);

// Periods counted in values, from 3 to a fifth of the series. "About every 64th" counts, and random slow
// values in between do not hide it.
std::vector<Recurrence> find_recurrences(Values series, double least_excess);

// Periods in the unit of `times`, which ascend and say when each value began, to within `resolution`.
std::vector<Recurrence> find_recurrences_in_time(Values series, double least_excess, Values times,
                                                 double resolution);

// What each process found under one condition.
using Sightings = std::vector<std::vector<Recurrence>>;

// The costliest recurrence that more than half of the processes show under each of two conditions.
std::optional<Recurrence> common_recurrence(const Sightings& one, const Sightings& other);

bool same_period(double first, double second);

}  // namespace tickproof
