#pragma once

#include <span>
#include <string>

#include "model/finding.hpp"
#include "tools/audit/series_traits.hpp"

namespace tickproof {

// Warm-up class, spread, modes, outliers, stalls, changes of level and tick. Every process has a shape.
Findings judge_patterns(std::span<const SeriesTraits> processes, const std::string& unit);

}  // namespace tickproof
