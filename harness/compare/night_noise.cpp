#include "compare/night_noise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compare/noise_model.hpp"

namespace tickproof {
namespace {

// Older nights say little about the machine as it is.
constexpr std::size_t remembered_nights = 100;
constexpr std::size_t least_recent_nights = 5;
constexpr std::size_t most_recent_nights = 10;
// Up to two spikes in ten nights do not move their level, which costs this much variance.
constexpr double trimmed_share = 0.2;
constexpr double cost_of_trimming = 1.1;

// Approved nights tend to be neighbours, so their number counts only by its root.
double share_in_baseline(const MetricPair& pair) {
    return 1 / std::sqrt(static_cast<double>(pair.baseline_nights));
}

std::vector<double> levels_since_baseline(const MetricPair& pair, const Movement& tonight) {
    const double baseline = tonight.scale.of(tonight.old_value);
    std::vector<double> levels;
    for (const NightReading& reading : pair.nights) {
        const double level = level_of(reading, tonight.scale);
        if (reading.ordinary && reading.after_baseline && std::isfinite(level)) {
            levels.push_back(level - baseline);
        }
    }
    levels.push_back(tonight.difference.estimate);
    return levels;
}

}  // namespace

double level_of(const NightReading& reading, const Scale& scale) {
    return mean(scale.of(reading.values));
}

std::optional<NightNoise> learn_night_noise(const MetricPair& pair, const Movement& stated) {
    std::vector<double> levels;  // newest first
    std::vector<double> sampling;
    std::vector<std::size_t> breaks;
    std::size_t setup = 0;
    for (auto reading = pair.nights.rbegin();
         reading != pair.nights.rend() && levels.size() < remembered_nights; ++reading) {
        const std::vector<double> values = stated.scale.of(reading->values);
        const double deviation = standard_deviation(values);
        if (!reading->ordinary || !std::isfinite(deviation)) {
            continue;
        }
        if (std::exchange(setup, reading->setup) != reading->setup) {
            breaks.push_back(levels.size());
        }
        levels.push_back(mean(values));
        sampling.push_back(deviation * deviation / static_cast<double>(values.size()));
    }
    const double usual_sampling = trimmed_mean(sampling, trimmed_share);
    std::optional<SeriesNoise> series = learn_noise(levels, usual_sampling, breaks);
    if (!series) {
        return std::nullopt;
    }
    const double assumed = stated.difference.run_variance / (1 + share_in_baseline(pair));
    series->variance +=
        assumed * std::pow(noise_model::fading_nights / static_cast<double>(levels.size()), 2) +
        std::pow(stated.distance_of({noise_model::least_run}), 2);
    return NightNoise{*series, usual_sampling, levels.size()};
}

Difference difference_of_nights(const MetricPair& pair, const Movement& movement) {
    const double process_variance = movement.difference.process_variance;
    const NightNoise& noise = movement.nights.value();
    // Tonight counts as one night however often it ran, and calm processes do not narrow what nights show.
    const double weight = 1 + share_in_baseline(pair);
    return {.estimate = movement.difference.estimate,
            .process_variance = process_variance,
            .run_variance =
                weight * noise.series.variance - std::min(process_variance, weight * noise.sampling_variance),
            .degrees = noise.series.degrees};
}

std::optional<Drift> find_drift(const MetricPair& pair, const Movement& tonight, double tolerance,
                                double chance) {
    if (!tonight.nights) {
        return std::nullopt;
    }
    const std::vector<double> levels = levels_since_baseline(pair, tonight);
    const std::size_t count = std::min(levels.size(), most_recent_nights);
    const double recent = trimmed_mean(Values(levels).last(count), trimmed_share);
    // A step that only a few nights have seen moves their mean, but not their median.
    const bool beyond = std::min(std::abs(recent), std::abs(median(Values(levels).last(count)))) > tolerance;
    const bool back_tonight = std::abs(levels.back()) <= std::abs(levels.back() - recent);
    if (count < least_recent_nights || !beyond || back_tonight) {
        return std::nullopt;
    }
    const SeriesNoise& noise = tonight.nights->series;
    const double of_several = cost_of_trimming * noise.variance * noise.share_in_mean(count);
    const double of_baseline = tonight.difference.error() * tonight.difference.error() *
                               share_in_baseline(pair) / (1 + share_in_baseline(pair));
    Drift drift{.movement = tonight, .nights = count};
    drift.movement.new_value = tonight.value_at(recent);
    drift.evidence = drift.movement.difference = {recent, 0, of_baseline + of_several, noise.degrees};
    if (std::abs(recent) > drift.evidence.margin(chance / drift_tests)) {
        return drift;
    }
    // The baseline's own luck never averages away, but that of the nights which followed it does.
    if (levels.size() >= 2 * count) {
        const double crept = recent - trimmed_mean(Values(levels).first(count), trimmed_share);
        drift.evidence = {crept, 0, 2 * of_several, noise.degrees};
        if (crept * recent > 0 &&
            std::abs(crept) > std::max(tolerance, drift.evidence.margin(chance / drift_tests))) {
            return drift;
        }
    }
    return std::nullopt;
}

}  // namespace tickproof
