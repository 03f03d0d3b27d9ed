#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compare/night_noise.hpp"
#include "model/night.hpp"

namespace tickproof {

// One metric over a device's nights. Values are in its unit.
struct MetricHistory {
    struct Point {
        std::size_t night = 0;  // its index among the device's nights
        double value = 0;
    };
    struct Step {
        std::size_t point = 0;  // the index of the first ordinary point on the new level
        Change change;
    };

    MetricRule rule;
    std::string unit;
    std::vector<Point> ordinary;
    std::vector<Point> left_out;
    std::vector<double> levels;  // for each ordinary point, the median between the steps around it
    std::vector<Step> steps;     // only those beyond the tolerance
    std::optional<double> baseline;
    std::array<double, 2> tolerated{};  // about the baseline
    std::optional<Change> drift;        // from the baseline to the recent nights, where no step explains it
};

// Every metric that the baseline or the latest run declares, and some night measured.
std::vector<MetricHistory> trace_metrics(std::span<const Night> nights, const Side& baseline,
                                         const Policy& policy);

}  // namespace tickproof
