#pragma once

#include "stats/difference.hpp"
#include "verdict/comparison.hpp"
#include "verdict/metric_pair.hpp"

namespace tickproof {

// Runs made apart are taken to differ by at least this many of their processes' standard deviations.
// Unchanged runs on an H100 and on PoCL show up to about this much.
constexpr double run_allowance = 0.5;

// How far a comparable metric moved: in logarithms where its noise multiplies, and otherwise in its unit.
struct Movement {
    double old_value = 0;
    double new_value = 0;
    bool logarithmic = false;
    Difference difference;

    // Between a distance on that scale and a share of the old value.
    double share_of(double distance) const;
    double distance_of(double share) const;

    // The new value, had the metric moved that far.
    double value_at(double distance) const;
};

// `chance` is that of a false alarm, at which the movement will be tested.
Movement measure_movement(const MetricPair& pair, Design design, double chance);

}  // namespace tickproof
