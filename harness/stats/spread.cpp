#include "stats/spread.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <vector>

#include "stats/distributions.hpp"

namespace tickproof {
namespace {

// Few and long, so that the correlation of neighbouring samples stays inside a batch.
constexpr std::size_t median_batches = 8;

constexpr double fewest_processes = 3;  // two give an interval three times as wide
constexpr double fewest_samples = 10;   // so that a median shrugs off a few outliers

// The variance of a process's median, from the scatter of the medians of its batches.
double variance_of_median(Values samples) {
    std::vector<double> medians;
    std::ranges::transform(blocks_of(samples, median_batches), std::back_inserter(medians), median);
    return std::pow(standard_deviation(medians), 2) / median_batches;
}

}  // namespace

std::optional<Spread> split_spread(Replicates processes) {
    std::vector<double> medians;
    std::vector<double> spreads;
    std::vector<double> median_variances;
    std::vector<double> sample_variances;
    for (const std::vector<double>& samples : processes) {
        if (samples.size() >= 2 * median_batches) {
            medians.push_back(median(samples));
            spreads.push_back(robust_spread(samples));
            median_variances.push_back(variance_of_median(samples));
            sample_variances.push_back(median_variances.back() * static_cast<double>(samples.size()));
        }
    }
    const double centre = mean(medians);
    if (medians.size() < 2 || !(centre > 0)) {
        return std::nullopt;
    }
    const double between_variance = std::pow(standard_deviation(medians), 2) - mean(median_variances);
    return Spread{.centre = centre,
                  .within = mean(spreads) / centre,
                  .between = std::sqrt(std::max(0.0, between_variance)) / centre,
                  .per_sample = std::sqrt(mean(sample_variances)) / centre};
}

SamplingPlan plan_sampling(const Spread& spread, double precision) {
    constexpr double upper_share = 0.975;
    const auto variance_allowed = [&](double processes) {
        return processes * std::pow(precision / student_quantile(upper_share, processes - 1), 2);
    };
    // A sample is far cheaper than a process, so take samples until they add only a quarter to the variance.
    const double between_variance = spread.between * spread.between;
    const double sample_variance = spread.per_sample * spread.per_sample;
    const double sampling_allowed =
        std::max(between_variance / 4, variance_allowed(fewest_processes) - between_variance);
    const double samples = std::max(fewest_samples, std::ceil(sample_variance / sampling_allowed));
    const double variance = between_variance + sample_variance / samples;
    // The normal interval needs a few processes fewer than Student's.
    double processes = std::max(fewest_processes,
                                std::floor(variance * std::pow(normal_quantile(upper_share) / precision, 2)));
    while (variance_allowed(processes) < variance) {
        ++processes;
    }
    return {.processes = std::llround(processes), .samples = std::llround(samples)};
}

}  // namespace tickproof
