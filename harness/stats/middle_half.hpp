#pragma once

#include "stats/summary.hpp"

namespace tickproof {

// The mean of the middle half: as deaf to stalls as a median, but not stuck on a timer's ticks.
inline double middle_half(Values values) {
    return trimmed_mean(values, 0.25);
}

}  // namespace tickproof
