#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "stats/random.hpp"

namespace tickproof::simulation {

enum class Noise { normal, correlated, skewed, bimodal, outliers };
inline constexpr std::array all_noises{Noise::normal, Noise::correlated, Noise::skewed, Noise::bimodal,
                                       Noise::outliers};

inline std::string label(Noise noise) {
    return std::array{"normal", "correlated", "skewed", "bimodal", "outliers"}.at(
        static_cast<std::size_t>(noise));
}

inline double uniform(Random& random) {
    return static_cast<double>(random() >> 11) * 0x1p-53;
}

// Box and Muller's method, so that a seed gives the same rates with every standard library.
inline double normal(Random& random) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform(random)));
    return radius * std::cos(2 * M_PI * uniform(random));
}

constexpr double level_ns = 100'000;

// Timings about `level` with 3% of noise. Every kind but `normal` is correlated by 0.5 or more.
inline std::vector<double> timings(Random& random, Noise noise, std::size_t count, double level = level_ns) {
    double correlation = noise == Noise::correlated ? 0.8 : 0.5;
    correlation *= noise == Noise::normal ? 0 : 1;
    const double fresh = std::sqrt(1 - correlation * correlation);
    std::vector<double> values(count);
    double state = normal(random);
    for (double& value : values) {
        state = correlation * state + fresh * normal(random);
        value = level * (1 + 0.03 * (noise == Noise::skewed ? std::exp(0.8 * state) - 1 : state));
        if (noise == Noise::bimodal && uniform(random) < 0.3) {
            value *= 1.3;
        }
        if (noise == Noise::outliers && uniform(random) < 0.03) {
            value *= 2 + 30 * uniform(random);
        }
    }
    return values;
}

// The same from several processes, whose levels differ by 2%.
inline std::vector<std::vector<double>> replicates(Random& random, Noise noise, std::size_t processes,
                                                   std::size_t count) {
    std::vector<std::vector<double>> all(processes);
    for (std::vector<double>& values : all) {
        values = timings(random, noise, count, level_ns * (1 + 0.02 * normal(random)));
    }
    return all;
}

// The share of seeded attempts that succeed. It is printed, for the tables in docs/reference/stability.md.
template <typename Attempt>
double rate(const std::string& name, int attempts, Attempt attempt) {
    Random random(1);
    double successes = 0;
    for (int i = 0; i < attempts; ++i) {
        successes += attempt(random) ? 1 : 0;
    }
    std::cout << "rate: " << name << ": " << 100 * successes / attempts << "% of " << attempts << '\n';
    return successes / attempts;
}

}  // namespace tickproof::simulation
