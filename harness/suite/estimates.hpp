#pragma once

#include <string>

#include "model/finding.hpp"
#include "stats/estimate.hpp"

namespace tickproof {

// A trusted finding with the estimate's value and interval, for the caller to describe.
inline Finding estimated(std::string id, const Estimate& estimate, std::string unit) {
    return {
        .id = std::move(id), .value = estimate.value, .unit = std::move(unit), .interval = estimate.interval};
}

// Extends a series and its band.
inline void add_point(Series& series, double x, const Estimate& y) {
    const auto [low, high] = y.interval.value_or(std::array{y.value, y.value});
    series.x.push_back(x);
    series.y.push_back(y.value);
    series.low.push_back(low);
    series.high.push_back(high);
}

}  // namespace tickproof
