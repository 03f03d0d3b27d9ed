#pragma once

#include <span>
#include <string>

#include "judge/series/traits.hpp"
#include "model/figure.hpp"

namespace tickproof {

// Both stay small, however long the series.
Figure run_chart(std::span<const SeriesTraits> processes, const std::string& unit, std::string title);
Figure steady_distribution(std::span<const SeriesTraits> processes, const std::string& unit,
                           std::string title);

}  // namespace tickproof
