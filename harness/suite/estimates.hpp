#pragma once

#include <string>

#include "model/finding.hpp"
#include "stats/estimate.hpp"

namespace tickproof {

// A trusted finding with the estimate's value and interval, for the caller to describe.
inline Finding estimated(std::string id, const Estimate& estimate, std::string unit) {
    return {.id = std::move(id),
            .value = estimate.value,
            .unit = std::move(unit),
            .interval = estimate.interval,
            .per_process = estimate.per_process};
}

// Trusted when the whole interval lies within the bounds. Otherwise limited: with the remedy where the
// interval lies wholly outside, and with a word on the noise where it cannot decide.
inline void grade_within(Finding& finding, double low, double high, std::string remedy) {
    const auto& interval = finding.interval;
    if (interval && (*interval)[0] >= low && (*interval)[1] <= high) {
        return;
    }
    const bool outside = interval && ((*interval)[0] > high || (*interval)[1] < low);
    finding.verdict = Verdict::limited;
    finding.remedy =
        outside ? std::move(remedy)
                : "The readings are too noisy to settle this; use a quieter machine or a longer profile.";
    finding.details["decided"] = outside;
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
