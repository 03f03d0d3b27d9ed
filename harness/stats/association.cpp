#include "stats/association.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/distributions.hpp"
#include "stats/random.hpp"
#include "stats/serial.hpp"

namespace tickproof {
namespace {

// Enough to resolve a chance of one in a thousand.
constexpr int permutations = 3999;

// The share of orders of `values` whose statistic reaches that of the given order.
template <typename Statistic>
double permutation_chance(std::vector<double> values, Statistic statistic) {
    // The margin keeps rounding from breaking a tie.
    const double observed = statistic(values) * (1 - 1e-9);
    Random random(values.size());
    int reached = 1;
    for (int turn = 0; turn < permutations; ++turn) {
        shuffle(values, random);
        reached += statistic(values) >= observed ? 1 : 0;
    }
    return reached / (permutations + 1.0);
}

// The autocorrelation at lag 1, which a short series understates by about (1 + 3r) / n.
double serial_memory(Values values) {
    const double seen = autocorrelation(values, 1);
    return std::clamp(seen + (1 + 3 * seen) / static_cast<double>(values.size()), 0.0, 1.0);
}

// How many independent pairs two series with these memories are worth, after Bartlett.
double independent_pairs(std::size_t pairs, double first_memory, double second_memory) {
    const double shared = first_memory * second_memory;
    return static_cast<double>(pairs) * (1 - shared) / (1 + shared);
}

// A drifting series that happens to rest looks narrow, so both get the longer of the two memories.
double chance_of_variance_ratio(Values first, Values second) {
    const double memory = std::max(serial_memory(first), serial_memory(second));
    const double freedom = independent_pairs(std::min(first.size(), second.size()), memory, memory) - 1;
    if (freedom <= 0) {
        return 1;
    }
    const double ratio =
        std::abs(standard_deviation(first) / mean(first) / (standard_deviation(second) / mean(second)));
    // Fisher's F with equal degrees of freedom, as Student's t.
    return std::isinf(ratio) ? 0 : student_cdf(-std::sqrt(freedom) * (ratio - 1 / ratio) / 2, freedom);
}

// Student's test on Bartlett's count of independent pairs.
double chance_despite_drift(Values first, Values second) {
    const double freedom = independent_pairs(first.size(), serial_memory(first), serial_memory(second)) - 2;
    if (freedom <= 0) {
        return 1;
    }
    const double explained = std::min(std::pow(correlation(first, second), 2), 1 - 1e-12);
    return 2 * student_cdf(-std::sqrt(freedom * explained / (1 - explained)), freedom);
}

}  // namespace

double correlation(Values first, Values second) {
    const double first_mean = mean(first);
    const double second_mean = mean(second);
    double product = 0;
    double first_squares = 0;
    double second_squares = 0;
    for (std::size_t at = 0; at < first.size(); ++at) {
        product += (first[at] - first_mean) * (second[at] - second_mean);
        first_squares += std::pow(first[at] - first_mean, 2);
        second_squares += std::pow(second[at] - second_mean, 2);
    }
    return first_squares > 0 && second_squares > 0 ? product / std::sqrt(first_squares * second_squares) : 0;
}

double chance_of_correlation(Values first, Values second) {
    const double shuffled = permutation_chance({second.begin(), second.end()}, [first](Values order) {
        return std::abs(correlation(first, order));
    });
    return std::max(shuffled, chance_despite_drift(first, second));
}

double chance_of_wider_scatter(Values first, Values second) {
    std::vector<double> deviations;
    for (const Values group : {first, second}) {
        const double centre = median(group);
        const double scale = std::abs(mean(group));
        for (const double value : group) {
            deviations.push_back(std::abs(value - centre) / scale);
        }
    }
    const double shuffled = permutation_chance(std::move(deviations), [first](Values order) {
        return std::accumulate(order.begin(), order.begin() + std::ssize(first), 0.0);
    });
    return std::max(shuffled, chance_of_variance_ratio(first, second));
}

}  // namespace tickproof
