#include "stats/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/distributions.hpp"

namespace tickproof {

Estimate estimate(Values per_process, double level) {
    Estimate result{.value = mean(per_process), .per_process = {per_process.begin(), per_process.end()}};
    if (per_process.size() < 2) {
        return result;
    }
    const auto count = static_cast<double>(per_process.size());
    const double margin =
        student_quantile((1 + level) / 2, count - 1) * standard_deviation(per_process) / std::sqrt(count);
    result.interval = {result.value - margin, result.value + margin};
    return result;
}

Estimate estimate_positive(Values per_process, double level) {
    if (!(minimum(per_process) > 0)) {
        return estimate(per_process, level);
    }
    // Relative to the first value, so that equal values come back exactly.
    const double unit = per_process.front();
    std::vector<double> logarithms;
    for (const double value : per_process) {
        logarithms.push_back(std::log(value / unit));
    }
    Estimate result = estimate(logarithms, level);
    result.value = unit * std::exp(result.value);
    result.per_process.assign(per_process.begin(), per_process.end());
    if (result.interval) {
        for (double& end : *result.interval) {
            end = unit * std::exp(end);
        }
    }
    return result;
}

std::optional<Estimate> paired_ratio(Values above, Values below) {
    const std::size_t pairs = std::min(above.size(), below.size());
    above = above.first(pairs);
    below = below.first(pairs);
    const double base = mean(below);
    if (!(base > 0)) {
        return std::nullopt;
    }
    std::vector<double> terms(pairs);
    if (minimum(above) > 0 && minimum(below) > 0) {
        std::ranges::transform(above, below, terms.begin(), std::divides());
        return estimate_positive(terms);
    }
    // The delta method: these terms have the ratio as their mean, and to first order its variance.
    const double ratio = mean(above) / base;
    std::ranges::transform(above, below, terms.begin(), [&](double upper, double lower) {
        return ratio + (upper - ratio * lower) / base;
    });
    Estimate result = estimate(terms);
    // The interval means nothing unless the divisor is itself clear of zero.
    if (const auto divisor = estimate(below).interval; !divisor || divisor->front() <= 0 || ratio == 0) {
        result.interval.reset();
    }
    if (result.interval) {
        result.interval->front() = std::max(0.0, result.interval->front());
    }
    return result;
}

}  // namespace tickproof
