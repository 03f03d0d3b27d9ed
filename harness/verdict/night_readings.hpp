#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/night.hpp"
#include "verdict/metric_pair.hpp"

namespace tickproof {

// Whether a night stands for the device's usual state: it is whole, quiet, of that profile, and no rerun.
bool is_ordinary(const Night& night, const std::string& profile);

// Gives each pair the readings of those nights that measured the same work with a timer fit for it. They
// point into `nights`.
void attach_nights(std::vector<MetricPair>& pairs, const Side& baseline, const std::string& profile,
                   std::span<const Night> nights);

}  // namespace tickproof
