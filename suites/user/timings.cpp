#include "timings.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "judge/events/accuracy.hpp"
#include "judge/events/stamp_audit.hpp"
#include "stats/summary.hpp"

namespace tickproof::suites::user {
namespace {

constexpr int reference_variant = 1;

// The reference launches are summarised in the same way, so the two biases can stand in for each other.
constexpr ChainFit like_the_reference{.centre = middle_half, .by_own_clock = true};

// What the timer adds to the reference launches from this block on, beyond their own clock.
std::optional<double> paired_bias(const Readings& readings, const Reading& reading, std::size_t first_block) {
    std::vector<double> excess_ns;
    for (const Sample& sample : std::span(reading.trial->samples) |
                                    std::views::drop(first_block * reading.job->timing.variants.size())) {
        const std::optional<double> value = read(sample, readings.best_channel());
        const std::optional<double> own_ns = readings.audit().own_clock_ns(*reading.trial, sample);
        if (sample.variant == reference_variant && value && own_ns) {
            excess_ns.push_back(*value - *own_ns);
        }
    }
    return excess_ns.empty() ? std::nullopt : std::optional(middle_half(excess_ns));
}

}  // namespace

Biases learn_biases(const Readings& readings) {
    Biases biases;
    for (const Reading& chain : readings.of(bias_job)) {
        const double bias_ns = chain_bias_ns(chain, readings.best_channel(), like_the_reference);
        if (std::isfinite(bias_ns)) {
            biases[chain.trial->process] = bias_ns;
        }
    }
    return biases;
}

std::optional<Timings> read_timings(const Readings& readings, const std::string& job, const Biases& biases) {
    Timings timings;
    for (const Reading& reading : readings.of(job)) {
        std::vector<double> series;
        for (const Sample& sample : reading.trial->samples) {
            if (const std::optional<double> value = read(sample, readings.best_channel());
                value && sample.variant != reference_variant) {
                series.push_back(*value);
            }
        }
        if (std::ssize(series) > reading.job->timing.warmup_blocks) {
            timings.trials.push_back(reading);
            timings.series.push_back(std::move(series));
        }
    }
    if (timings.trials.empty()) {
        return std::nullopt;
    }
    timings.shape = classify_replicates(timings.series);
    const std::size_t discard = timings.shape ? timings.shape->discard.value_or(0) : 0;
    std::vector<double> raw_ns;
    std::vector<double> corrected_ns;
    for (std::size_t index = 0; index < timings.trials.size(); ++index) {
        const Reading& reading = timings.trials[index];
        const Values series = timings.series[index];
        const std::size_t first =
            std::clamp<std::size_t>(discard, reading.job->timing.warmup_blocks, series.size() - 1);
        raw_ns.push_back(middle_half(series.subspan(first)));
        std::optional<double> bias_ns = paired_bias(readings, reading, first);
        if (const auto apart = biases.find(reading.trial->process); !bias_ns && apart != biases.end()) {
            bias_ns = apart->second;
            timings.paired = false;
        }
        // Subtracting in each process puts the correction's own scatter into the interval.
        if (bias_ns) {
            corrected_ns.push_back(raw_ns.back() - *bias_ns);
        }
    }
    timings.raw = estimate(raw_ns);
    if (!corrected_ns.empty()) {
        timings.corrected = estimate(corrected_ns);
    }
    return timings;
}

}  // namespace tickproof::suites::user
