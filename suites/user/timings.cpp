#include "timings.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "judge/events/accuracy.hpp"
#include "judge/events/stamp_audit.hpp"
#include "stats/summary.hpp"
#include "suite/visits.hpp"

namespace tickproof::suites::user {
namespace {

// The reference launches are summarised in the same way, so the two biases can stand in for each other.
constexpr ChainFit like_the_reference{.centre = middle_half, .by_own_clock = true};

// What the timer adds to the kernel's reference launches from this block on, beyond their own clock.
std::optional<double> paired_bias(const Readings& readings, const Reading& reading, int variant,
                                  std::size_t first_block) {
    std::vector<double> excess_ns;
    for (const Sample& sample : std::span(reading.trial->samples) |
                                    std::views::drop(first_block * reading.job->timing.variants.size())) {
        if (sample.variant != variant + 1 || reading.variant(sample).kind != VariantKind::reference) {
            continue;
        }
        const std::optional<double> value = read(sample, readings.best_channel());
        const std::optional<double> own_ns = readings.audit().own_clock_ns(*reading.trial, sample);
        if (value && own_ns) {
            excess_ns.push_back(*value - *own_ns);
        }
    }
    return excess_ns.empty() ? std::nullopt : std::optional(middle_half(excess_ns));
}

ByProcess means_of(const std::map<int, std::vector<double>>& visits) {
    ByProcess means;
    for (const auto& [process, values] : visits) {
        means[process] = mean(values);
    }
    return means;
}

Timings timings_of_variant(const Readings& readings, const std::vector<Reading>& trials, int variant,
                           const Biases& biases) {
    Timings timings{.tick_ns = readings.events_trusted() ? readings.audit().ticks.of(Stamp::end) : 0};
    for (const Reading& reading : trials) {
        std::vector<double> series;
        for (const Sample& sample : reading.trial->samples) {
            if (const std::optional<double> value = read(sample, readings.best_channel());
                value && sample.variant == variant) {
                series.push_back(*value);
            }
        }
        if (std::ssize(series) > reading.job->timing.warmup_blocks) {
            timings.trials.push_back(reading);
            timings.series.push_back(std::move(series));
        }
    }
    if (timings.trials.empty()) {
        return timings;
    }
    timings.shape = classify_replicates(timings.series);
    const std::size_t discard = timings.shape ? timings.shape->discard.value_or(0) : 0;
    std::map<int, std::vector<double>> raw_ns;
    std::map<int, std::vector<double>> corrected_ns;
    for (std::size_t index = 0; index < timings.trials.size(); ++index) {
        const Reading& reading = timings.trials[index];
        const int process = reading.trial->process;
        const Values series = timings.series[index];
        const std::size_t first =
            std::clamp<std::size_t>(discard, reading.job->timing.warmup_blocks, series.size() - 1);
        raw_ns[process].push_back(middle_half(series.subspan(first)));
        std::optional<double> bias_ns = paired_bias(readings, reading, variant, first);
        if (!bias_ns && biases.contains(process)) {
            bias_ns = biases.at(process);
            timings.paired = false;
        }
        // Subtracting in each process puts the correction's own scatter into the interval.
        if (bias_ns) {
            corrected_ns[process].push_back(raw_ns[process].back() - *bias_ns);
        }
    }
    timings.raw_ns = means_of(raw_ns);
    timings.corrected_ns = means_of(corrected_ns);
    return timings;
}

// As comparisons summarise them, so that an id has one value everywhere.
Estimate estimate_of(const ByProcess& times_ns) {
    const auto values = times_ns | std::views::values;
    const std::vector<double> all(values.begin(), values.end());
    return estimate_positive(all);
}

// Keeps the processes that both have.
void add_to(ByProcess& sums, const ByProcess& more) {
    std::erase_if(sums, [&](const auto& entry) { return !more.contains(entry.first); });
    for (auto& [process, sum] : sums) {
        sum += more.at(process);
    }
}

}  // namespace

Estimate Timings::raw() const {
    return estimate_of(raw_ns);
}

std::optional<Estimate> Timings::corrected() const {
    if (corrected_ns.empty()) {
        return std::nullopt;
    }
    return with_correction_error(estimate_of(corrected_ns), tick_ns);
}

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

std::vector<Timings> read_timings(const Readings& readings, const std::string& name, const Biases& biases) {
    std::vector<Reading> trials = readings.starting(name);
    std::erase_if(trials, [&](const Reading& reading) { return case_name(*reading.job) != name; });
    if (trials.empty()) {
        return {};
    }
    const Job& first = *trials.front().job;
    int planned_processes = 0;
    for (const Job* job : readings.jobs()) {
        planned_processes += job->name == first.name ? job->processes : 0;
    }
    std::vector<Timings> launches;
    for (int variant = 0; variant < std::ssize(first.timing.variants); ++variant) {
        if (first.timing.variants[variant].kind == VariantKind::work) {
            launches.push_back(timings_of_variant(readings, trials, variant, biases));
            launches.back().planned_processes = planned_processes;
            if (launches.back().trials.empty()) {
                return {};
            }
        }
    }
    return launches;
}

std::optional<Timings> total_of(const std::vector<Timings>& launches) {
    if (launches.size() < 2) {
        return launches.empty() ? std::nullopt : std::optional(launches.front());
    }
    Timings total = launches.front();
    for (const Timings& launch : launches | std::views::drop(1)) {
        add_to(total.raw_ns, launch.raw_ns);
        add_to(total.corrected_ns, launch.corrected_ns);
        total.paired = total.paired && launch.paired;
        for (std::size_t trial = 0; trial < std::min(total.series.size(), launch.series.size()); ++trial) {
            std::ranges::transform(total.series[trial], launch.series[trial], total.series[trial].begin(),
                                   std::plus());
        }
    }
    total.shape = classify_replicates(total.series);
    return total.raw_ns.empty() ? std::nullopt : std::optional(total);
}

std::optional<Estimate> write_back(const Readings& readings, const Timings& cold) {
    std::vector<double> extra_ns;
    for (const Reading& reading : cold.trials) {
        const int last = reading.last_variant();
        if (last > 1 && reading.job->timing.variants.back().kind == VariantKind::flush) {
            extra_ns.push_back(median(reading.values(readings.best_channel(), last - 1)) -
                               median(reading.values(readings.best_channel(), last)));
        }
    }
    return extra_ns.empty() ? std::nullopt : std::optional(estimate(extra_ns, 0.99));
}

}  // namespace tickproof::suites::user
