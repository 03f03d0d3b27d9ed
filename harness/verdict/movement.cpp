#include "verdict/movement.hpp"

#include <algorithm>
#include <cmath>

#include "verdict/file_noise.hpp"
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

// One process that a slow spell covered whole can hide even a doubling, so by Dixon's rule it is pulled in to
// its nearest neighbour. That understates the noise, which is safe only beside a change that no noise comes
// near.
constexpr double gross_ratio = 1.6;

void tame_lone_outlier(std::vector<double>& values) {
    constexpr std::size_t fewest_processes = 6;
    constexpr double gap_of_range = 2.0 / 3;
    if (values.size() < fewest_processes) {
        return;
    }
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    const double widest_gap = gap_of_range * (sorted.back() - sorted.front());
    for (const auto& [extreme, next] :
         {std::pair(sorted.front(), sorted[1]), std::pair(sorted.back(), sorted[sorted.size() - 2])}) {
        if (std::abs(extreme - next) > widest_gap) {
            std::ranges::replace(values, extreme, next);
        }
    }
}

RunValues on_scale(RunValues runs, bool logarithmic) {
    for (std::vector<double>& values : runs) {
        std::ranges::transform(values, values.begin(),
                               [&](double value) { return logarithmic ? std::log(value) : value; });
    }
    return runs;
}

RunValues as_one_run(const RunValues& runs) {
    std::vector<double> values;
    for (const Values run : runs) {
        values.insert(values.end(), run.begin(), run.end());
    }
    return {values};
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
    RunValues before = on_scale(pair.baseline.runs, logarithmic);
    RunValues after = on_scale(pair.candidate.runs, logarithmic);
    if (design == Design::files) {
        before = as_one_run(before);
        after = as_one_run(after);
    }
    if (pair.rule.gating && logarithmic &&
        std::abs(centre_of(after, false) - centre_of(before, false)) > std::log(gross_ratio)) {
        std::ranges::for_each(before, tame_lone_outlier);
        std::ranges::for_each(after, tame_lone_outlier);
    }
    Movement movement{.old_value = centre_of(before, logarithmic),
                      .new_value = centre_of(after, logarithmic),
                      .logarithmic = logarithmic};
    if (design == Design::files) {
        movement.difference = difference_of_files(before.front(), after.front(), pair.on_gpu, chance);
        return movement;
    }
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
