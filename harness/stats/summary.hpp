#pragma once

#include <span>

namespace tickproof {

using Values = std::span<const double>;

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

}  // namespace tickproof
