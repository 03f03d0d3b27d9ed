#include "stats/paired_ratio.hpp"

#include <algorithm>
#include <vector>

namespace tickproof {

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
