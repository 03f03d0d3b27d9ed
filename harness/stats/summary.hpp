#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tickproof {

using Values = std::span<const double>;

// One series of values from each process.
using Replicates = std::span<const std::vector<double>>;

// Each of these is NaN when there are too few values.
double mean(Values values);
double standard_deviation(Values values);
double minimum(Values values);
double maximum(Values values);
double median(Values values);

// Interpolates linearly between the order statistics; `share` is from 0 to 1.
double quantile(Values values, double share);

// The median absolute deviation, scaled to equal the standard deviation of normal data.
double robust_spread(Values values);

// The same from the outer deciles, which see a second mode or a coarse tick that hides from the median
// deviation.
double decile_spread(Values values);

// The standard deviation as a share of the mean; 0 without two values that differ.
double relative_spread(Values values);

// The mean without the lowest and the highest `share` of the values, each rounded down to a whole count.
double trimmed_mean(Values values, double share);

// Each value's place in ascending order, from 1. Equal values share the mean of their places.
std::vector<double> ranks(Values values);

// Equal stretches, at most `most` of them, that cover the values.
std::vector<Values> blocks_of(Values values, std::size_t most);

// The mean of the middle half: as deaf to stalls as a median, but not stuck on a timer's ticks.
inline double middle_half(Values values) {
    return trimmed_mean(values, 0.25);
}

}  // namespace tickproof
