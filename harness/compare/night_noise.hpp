#pragma once

#include <optional>

#include "compare/movement.hpp"

namespace tickproof {

// The mean of a night's processes on a movement's scale; not finite when it has no place there.
double level_of(const NightReading& reading, const Scale& scale);

// `stated` is tonight's movement under the assumed noise. Nothing while too few nights are ordinary.
std::optional<NightNoise> learn_night_noise(const MetricPair& pair, const Movement& stated);

// For a movement that has that noise.
Difference difference_of_nights(const MetricPair& pair, const Movement& movement);

// The recent nights are tested against the baseline, and against the nights that followed it.
constexpr double drift_tests = 2;

struct Drift {
    Movement movement;  // from the baseline to the recent nights, tonight among them
    Difference evidence;
    std::size_t nights = 0;
};

// When the recent nights together lie beyond the tolerance, a distance on the movement's scale, and tonight
// has not come back. `chance` is that of a false alarm in one direction.
std::optional<Drift> find_drift(const MetricPair& pair, const Movement& tonight, double tolerance,
                                double chance);

}  // namespace tickproof
