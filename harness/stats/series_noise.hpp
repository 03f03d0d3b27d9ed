#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "stats/summary.hpp"

namespace tickproof {

// How a series of correlated means scatters about its level.
struct SeriesNoise {
    double variance = 0;     // of one mean, its sampling included
    double correlation = 0;  // of neighbours
    double degrees = 0;

    // The share of that variance which is left in the mean of this many neighbours.
    double share_in_mean(std::size_t count) const;
};

// Learnt from differences, so that steps, spikes and slopes stay out of it. Each mean has `sampling_variance`
// of its own, which it shares with no other. The level may have stepped at each of the indices in `breaks`,
// and elsewhere. Nothing when too few neighbours are left.
std::optional<SeriesNoise> learn_noise(Values means, double sampling_variance,
                                       std::span<const std::size_t> breaks);

}  // namespace tickproof
