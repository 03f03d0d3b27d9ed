#pragma once

#include "stats/summary.hpp"

namespace tickproof {

// Pearson's, of two series of one length; 0 when either is constant.
double correlation(Values first, Values second);

// How often unrelated series would correlate as strongly, either way. It holds for skewed values, rare
// spikes and series that drift.
double chance_of_correlation(Values first, Values second);

// How often `first` would scatter so much more than `second`, each relative to its mean, if they were alike.
double chance_of_wider_scatter(Values first, Values second);

}  // namespace tickproof
