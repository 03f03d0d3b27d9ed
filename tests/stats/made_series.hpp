#pragma once

#include <cstdlib>

#include "stats/simulation.hpp"

namespace tickproof::simulation {

// A first-order autoregressive series whose every value has a standard deviation of 1.
inline std::vector<double> wandering(Random& random, std::size_t count, double correlation = 0.5) {
    std::vector<double> values(count);
    double state = normal(random);
    for (double& value : values) {
        value = state = correlation * state + std::sqrt(1 - correlation * correlation) * normal(random);
    }
    return values;
}

// TICKPROOF_SIMULATION_SCALE multiplies the attempts, for the rates in docs/reference/history.md.
inline int scaled(int attempts) {
    const char* scale = std::getenv("TICKPROOF_SIMULATION_SCALE");
    return attempts * (scale == nullptr ? 1 : std::stoi(scale));
}

}  // namespace tickproof::simulation
