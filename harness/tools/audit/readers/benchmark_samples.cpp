#include "tools/audit/readers/benchmark_samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"

namespace tickproof {
namespace {

std::optional<double> noise_of(double deviation, double centre) {
    const double noise = deviation / centre;
    return std::isfinite(noise) ? std::optional(noise) : std::nullopt;
}

}  // namespace

void add_samples(ImportedFile& file, ImportedBenchmark benchmark, std::vector<double> samples_ns) {
    // As in the series judge, a sample that is no number leaves the others usable.
    std::vector<double> times = samples_ns;
    std::erase_if(times, [](double ns) { return !std::isfinite(ns); });
    benchmark.time_ns = NAN;
    benchmark.samples = times.size();
    if (!times.empty()) {
        const double least_ns = std::ranges::min(times);
        benchmark.time_ns = least_ns < 0 ? least_ns : median(times);
        benchmark.noise = noise_of(standard_deviation(times), mean(times));
        benchmark.mean_ns = times.size() > 1 ? std::optional(mean(times)) : std::nullopt;
    }
    file.series.push_back({benchmark.name, "ns", std::move(samples_ns)});
    file.benchmarks.push_back(std::move(benchmark));
}

bool add_summary(ImportedFile& file, ImportedBenchmark benchmark, const SampleSummary& summary) {
    if (!summary.median_ns && !summary.mean_ns) {
        return false;
    }
    benchmark.averaged = !summary.median_ns;
    benchmark.time_ns = summary.median_ns ? *summary.median_ns : *summary.mean_ns;
    benchmark.samples = as_sample_count(summary.count);
    benchmark.mean_ns = summary.mean_ns > 0 ? summary.mean_ns : std::nullopt;
    // Tools write a deviation of 0 for a single sample.
    if (benchmark.samples != 1) {
        benchmark.noise = noise_of(summary.deviation_ns.value_or(NAN), summary.mean_ns.value_or(NAN));
    }
    file.benchmarks.push_back(std::move(benchmark));
    return true;
}

std::size_t as_sample_count(std::optional<double> number) {
    constexpr double most = 1e15;
    return number && *number >= 1 && *number <= most ? static_cast<std::size_t>(*number) : 0;
}

std::string Namesakes::number(const std::string& name) {
    const int use = ++uses_[name];
    return use == 1 ? name : fmt::format("{} ({})", name, use);
}

bool OperationTimes::add(const std::string& name, const std::string& device, double start,
                         double duration_ns) {
    constexpr std::size_t most_series = 100'000;
    Launches& launches = operations_[name][device];
    series_ += launches.empty() ? 1 : 0;
    launches.emplace_back(std::isnan(start) ? 0 : start, duration_ns);
    return series_ <= most_series;
}

void OperationTimes::move_into(ImportedFile& file) {
    for (auto& [name, devices] : operations_) {
        for (auto& [device, launches] : devices) {
            std::ranges::stable_sort(launches, {}, &Launches::value_type::first);
            std::vector<double> durations_ns(launches.size());
            std::ranges::transform(launches, durations_ns.begin(), &Launches::value_type::second);
            launches = Launches();
            add_samples(file,
                        {.name = devices.size() == 1 ? name : fmt::format("{} on device {}", name, device),
                         .own_timer = true},
                        std::move(durations_ns));
        }
    }
}

}  // namespace tickproof
