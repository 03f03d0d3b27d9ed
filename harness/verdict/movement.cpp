#include "verdict/movement.hpp"

#include <algorithm>
#include <cmath>

#include "verdict/night_noise.hpp"

namespace tickproof {
namespace {

using RunValues = std::vector<std::vector<double>>;

// A CPU device shares its clock, caches and cores with all else on the host, which moves whole runs.
constexpr double cpu_run_noise = 0.05;
// A process there runs at one of two speeds, by whether its core is shared.
constexpr double cpu_process_noise = 0.2;
// A metric that is noisy by nature also wanders between runs, by about this share of its own tolerance.
constexpr double wander_of_tolerance = 0.15;

bool all_positive(const RunValues& runs) {
    return std::ranges::all_of(runs, [](Values values) { return minimum(values) > 0; });
}

RunValues on_scale(RunValues runs, bool logarithmic) {
    for (std::vector<double>& values : runs) {
        std::ranges::transform(values, values.begin(),
                               [&](double value) { return logarithmic ? std::log(value) : value; });
    }
    return runs;
}

double centre_of(const RunValues& runs, bool logarithmic) {
    std::vector<double> means(runs.size());
    std::ranges::transform(runs, means.begin(), mean);
    return logarithmic ? std::exp(mean(means)) : mean(means);
}

}  // namespace

double Movement::share_of(double distance) const {
    return logarithmic ? std::expm1(distance) : distance / std::abs(old_value);
}

double Movement::distance_of(double share) const {
    return logarithmic ? std::log1p(share) : share * std::abs(old_value);
}

double Movement::value_at(double distance) const {
    return logarithmic ? old_value * std::exp(distance) : old_value + distance;
}

Movement measure_movement(const MetricPair& pair, Design design, double chance) {
    const bool logarithmic = all_positive(pair.baseline.runs) && all_positive(pair.candidate.runs);
    const RunValues before = on_scale(pair.baseline.runs, logarithmic);
    const RunValues after = on_scale(pair.candidate.runs, logarithmic);
    Movement movement{.old_value = centre_of(before, logarithmic),
                      .new_value = centre_of(after, logarithmic),
                      .logarithmic = logarithmic};
    const double least_of_few =
        movement.distance_of(std::max(pair.on_cpu ? cpu_process_noise : 0, pair.rule.tolerance / 3));
    if (design == Design::interleaved) {
        movement.difference = difference_of_pairs(before.front(), after.front(), least_of_few, chance);
        movement.difference.process_variance += std::pow(movement.distance_of(least_run_noise), 2);
        return movement;
    }
    const double wander = pair.rule.gating ? 0 : wander_of_tolerance * pair.rule.tolerance;
    movement.difference = difference_of_runs(
        before, after,
        {run_allowance, movement.distance_of(std::max(pair.on_cpu ? cpu_run_noise : least_run_noise, wander)),
         least_of_few});
    if (std::isfinite(movement.difference.error())) {
        movement.nights = learn_night_noise(pair, movement);
    }
    if (movement.nights) {
        movement.difference =
            difference_of_nights(pair, movement, difference_of_runs(before, after, {}).process_variance);
    }
    return movement;
}

}  // namespace tickproof
