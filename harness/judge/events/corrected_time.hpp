// What can be said of a kernel's time once the timer's bias has been subtracted.
#pragma once

#include "stats/estimate.hpp"

namespace tickproof {

// An interval within this is finer than the 3% at which comparisons call a change.
constexpr double widest_trusted_margin = 0.02;

// Widens the interval by the error of the correction itself, which no number of samples narrows.
Estimate with_correction_error(Estimate time_ns, double tick_ns);

bool is_too_short(double time_ns, double bias_ns, double tick_ns);

// For a bias that was measured apart from the time.
bool is_rough_bias(double time_ns, double bias_ns);

struct TimeRatio {
    Estimate estimate;
    bool different = false;
};

// From the ratios of pairs of times.
TimeRatio judge_ratios(Values ratios);

}  // namespace tickproof
