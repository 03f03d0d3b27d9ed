#include "stats/summary.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace tickproof {

double mean(Values values) {
    if (values.empty()) {
        return NAN;
    }
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double standard_deviation(Values values) {
    if (values.size() < 2) {
        return NAN;
    }
    const double centre = mean(values);
    double squares = 0;
    for (const double value : values) {
        squares += (value - centre) * (value - centre);
    }
    return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double minimum(Values values) {
    return values.empty() ? NAN : std::ranges::min(values);
}

double maximum(Values values) {
    return values.empty() ? NAN : std::ranges::max(values);
}

double median(Values values) {
    return quantile(values, 0.5);
}

double quantile(Values values, double share) {
    if (values.empty()) {
        return NAN;
    }
    std::vector<double> copy(values.begin(), values.end());
    const double rank = std::clamp(share, 0.0, 1.0) * static_cast<double>(copy.size() - 1);
    const auto below = copy.begin() + static_cast<std::ptrdiff_t>(rank);
    std::nth_element(copy.begin(), below, copy.end());
    const double fraction = rank - std::floor(rank);
    if (fraction == 0) {
        return *below;
    }
    return std::lerp(*below, *std::min_element(below + 1, copy.end()), fraction);
}

double robust_spread(Values values) {
    constexpr double normal_upper_quartile = 0.6744897501960817;
    if (values.size() < 2) {
        return NAN;
    }
    const double centre = median(values);
    std::vector<double> deviations;
    deviations.reserve(values.size());
    for (const double value : values) {
        deviations.push_back(std::abs(value - centre));
    }
    return median(deviations) / normal_upper_quartile;
}

}  // namespace tickproof
