#pragma once

#include <optional>

#include "compare/metric_pair.hpp"
#include "model/policy.hpp"
#include "stats/difference.hpp"
#include "stats/series_noise.hpp"

namespace tickproof {

// A change is tolerated when it is within the share or within the amount.
struct Tolerance {
    double share = 0;
    double amount = 0;  // in the metric's unit
};

// With an empty policy, the default for the metric on its kind of device.
Tolerance tolerance_of(const MetricPair& pair, const Policy& policy);

// Where a metric's values are averaged: in logarithms, since noise multiplies, unless some are not positive.
struct Scale {
    bool logarithmic = false;
    // Added first. It is the change that is too small to matter, so that values far below it do not swing by
    // large ratios.
    double offset = 0;

    double of(double value) const;
    std::vector<double> of(Values values) const;
    double value_at(double level) const;
};

// For all the values of the pair's sides.
Scale scale_for(const MetricPair& pair);

// What a metric's earlier nights show, on its movement's scale.
struct NightNoise {
    SeriesNoise series;
    double sampling_variance = 0;  // the part that a usual night's processes explain
    std::size_t nights = 0;
};

// How far a comparable metric moved.
struct Movement {
    double old_value = 0;
    double new_value = 0;
    Scale scale;
    Difference difference;
    std::optional<NightNoise> nights;  // when the difference rests on it

    // Between a distance on that scale and a share of the old value, or a tolerance.
    double share_of(double distance) const;
    double distance_of(const Tolerance& tolerance) const;
    // The new value, had the metric moved that far.
    double value_at(double distance) const;
};

// `chance` is that of a false alarm, at which the movement will be tested.
Movement measure_movement(const MetricPair& pair, Design design, double chance);

bool got_worse(const MetricRule& rule, const Movement& movement);

}  // namespace tickproof
