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

double decile_spread(Values values) {
    constexpr double normal_decile_range = 2.563;
    return (quantile(values, 0.9) - quantile(values, 0.1)) / normal_decile_range;
}

double relative_spread(Values values) {
    const double deviation = standard_deviation(values);
    return deviation > 0 ? deviation / std::abs(mean(values)) : 0;
}

std::vector<Values> blocks_of(Values values, std::size_t most) {
    const std::size_t count = std::min(most, values.size());
    std::vector<Values> blocks;
    for (std::size_t block = 0; block < count; ++block) {
        const std::size_t first = block * values.size() / count;
        blocks.push_back(values.subspan(first, (block + 1) * values.size() / count - first));
    }
    return blocks;
}

double trimmed_mean(Values values, double share) {
    std::vector<double> copy(values.begin(), values.end());
    const auto cut = static_cast<std::ptrdiff_t>(share * static_cast<double>(copy.size()));
    std::nth_element(copy.begin(), copy.begin() + cut, copy.end());
    std::nth_element(copy.begin() + cut, copy.end() - cut, copy.end());
    return mean({copy.begin() + cut, copy.end() - cut});
}

std::vector<double> ranks(Values values) {
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) { return values[index]; });
    std::vector<double> places(values.size());
    for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
        do {
            ++last;
        } while (last < order.size() && values[order[last]] == values[order[first]]);
        for (std::size_t i = first; i < last; ++i) {
            places[order[i]] = static_cast<double>(first + last + 1) / 2;
        }
    }
    return places;
}

}  // namespace tickproof
