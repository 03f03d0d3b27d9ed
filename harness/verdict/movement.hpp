#pragma once

#include "stats/difference.hpp"
#include "stats/series_noise.hpp"
#include "verdict/comparison.hpp"
#include "verdict/metric_pair.hpp"

namespace tickproof {

// Runs made apart are taken to differ by at least this many of their processes' standard deviations.
// Unchanged runs on an H100 and on PoCL show up to about this much.
constexpr double run_allowance = 0.5;

// A coarse tick can make every process agree exactly, which no two runs then do.
constexpr double least_run_noise = 0.0005;

// What a metric's earlier nights show, on its movement's scale.
struct NightNoise {
    SeriesNoise series;
    double sampling_variance = 0;  // the part that a usual night's processes explain
    std::size_t nights = 0;
};

// How far a comparable metric moved: in logarithms where its noise multiplies, and otherwise in its unit.
struct Movement {
    double old_value = 0;
    double new_value = 0;
    bool logarithmic = false;
    Difference difference;
    std::optional<NightNoise> nights;  // when the difference rests on it

    // Between a distance on that scale and a share of the old value.
    double share_of(double distance) const;
    double distance_of(double share) const;

    // The new value, had the metric moved that far.
    double value_at(double distance) const;
};

// `chance` is that of a false alarm, at which the movement will be tested.
Movement measure_movement(const MetricPair& pair, Design design, double chance);

}  // namespace tickproof
