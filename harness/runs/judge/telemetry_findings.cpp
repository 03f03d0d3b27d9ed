#include "runs/judge/telemetry_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/units.hpp"
#include "stats/summary.hpp"
#include "suite/suite.hpp"

namespace tickproof {
namespace {

struct Gauge {
    const char* id;
    const char* label;
    const char* unit;
    double scale;
    std::optional<std::int64_t> Telemetry::*field;
};
constexpr std::array gauges{Gauge{"clock", "Clock", "MHz", 1, &Telemetry::clock_mhz},
                            Gauge{"power", "Power", "W", 1e-3, &Telemetry::power_mw},
                            Gauge{"temperature", "Temperature", "°C", 1e-3, &Telemetry::temperature_mc}};

// The throttle_bits of the readings on either side of the sample; empty when the driver gave none.
std::optional<unsigned> throttles_during(const Trial& trial, const Sample& sample) {
    const auto after = std::ranges::lower_bound(trial.telemetry, sample.host_end_ns, {}, &Telemetry::time_ns);
    if (after == trial.telemetry.end() || !after->throttles) {
        return std::nullopt;
    }
    return *after->throttles |
           (after == trial.telemetry.begin() ? 0 : std::prev(after)->throttles.value_or(0));
}

double run_second(const Run& run, std::int64_t time_ns) {
    return static_cast<double>(time_ns - run.trials.front().begin_ns) / second;
}

Series gauge_series(const Run& run, const Gauge& gauge) {
    Series series{.name = gauge.label};
    for (const Trial& trial : run.trials) {
        for (const Telemetry& reading : trial.telemetry) {
            if (reading.*gauge.field) {
                series.x.push_back(run_second(run, reading.time_ns));
                series.y.push_back(static_cast<double>(*(reading.*gauge.field)) * gauge.scale);
            }
        }
    }
    return series;
}

Finding gauge_finding(const Gauge& gauge, const Series& series) {
    if (series.y.empty()) {
        return not_measured(gauge.id, fmt::format("The driver does not report the GPU's {}.", gauge.id));
    }
    Finding finding{
        .id = gauge.id,
        .value = median(series.y),
        .unit = gauge.unit,
        .summary =
            minimum(series.y) == maximum(series.y)
                ? fmt::format("The GPU's {} stayed at {:.0f} {}.", gauge.id, median(series.y), gauge.unit)
                : fmt::format("The GPU's median {} was {:.0f} {}, in a range from {:.0f} to {:.0f}.",
                              gauge.id, median(series.y), gauge.unit, minimum(series.y), maximum(series.y))};
    constexpr double steady_share = 0.97;
    if (gauge.field == &Telemetry::clock_mhz &&
        quantile(series.y, 0.1) < steady_share * quantile(series.y, 0.9)) {
        finding.verdict = Grade::limited;
        finding.remedy =
            "Kernel times move with the clock. Warm the GPU up first, or have an administrator lock its "
            "clock.";
    }
    return finding;
}

Finding energy_finding(const Run& run) {
    const Series joules = gauge_series(run, {"energy", "Energy", "J", 1e-3, &Telemetry::energy_mj});
    double used = 0;
    double seconds = 0;
    for (std::size_t next = 1; next < joules.y.size(); ++next) {
        // A step back is the counter's wrap, and hides how much was used.
        if (joules.y[next] >= joules.y[next - 1]) {
            used += joules.y[next] - joules.y[next - 1];
            seconds += joules.x[next] - joules.x[next - 1];
        }
    }
    if (used == 0) {
        return no_answer("energy", "The driver has no energy counter, or it did not move during the run.");
    }
    return {.id = "energy",
            .value = used,
            .unit = "J",
            .summary = fmt::format("The GPU used {} J in {} s, or {} W on average.", show_number(used),
                                   show_number(seconds), show_number(used / seconds))};
}

// Each trial's longest work against the same case in the other processes, apart by throttling.
Panel timings_panel(const Run& run) {
    std::map<int, std::vector<double>> medians_by_job;
    std::vector<std::pair<const Trial*, double>> points;
    for (const Trial& trial : run.trials) {
        const Reading reading{&run.manifest.jobs.at(trial.job), &trial};
        if (trial.status == Status::ok && !reading.samples().empty() && !reading.job->counting_pass) {
            const std::vector<Variant>& variants = reading.job->timing.variants;
            const auto largest =
                static_cast<int>(std::ranges::max_element(variants, {}, &Variant::size) - variants.begin());
            points.emplace_back(&trial, medians_by_job[trial.job].emplace_back(
                                            median(reading.values(Channel::host, largest))));
        }
    }
    Panel panel{
        .y = {"Host time over its usual", "×", true},
        .series = {{.name = "trials", .joined = false}, {.name = "throttled trials", .joined = false}}};
    for (const auto& [trial, host_ns] : points) {
        const bool throttled = std::ranges::any_of(
            trial->telemetry, [](const Telemetry& reading) { return reading.throttles > 0U; });
        Series& series = panel.series[throttled ? 1 : 0];
        series.x.push_back(run_second(run, trial->samples.back().host_end_ns));
        series.y.push_back(host_ns / median(medians_by_job[trial->job]));
    }
    std::erase_if(panel.series, [](const Series& series) { return series.x.empty(); });
    return panel;
}

Finding throttle_finding(const Run& run) {
    std::int64_t watched = 0;
    std::int64_t throttled = 0;
    unsigned seen = 0;
    std::map<std::string, std::int64_t> by_suite;
    for (const Trial& trial : run.trials) {
        for (const Sample& sample : trial.samples) {
            const std::optional<unsigned> reasons = throttles_during(trial, sample);
            watched += reasons ? 1 : 0;
            if (reasons > 0U) {
                ++throttled;
                ++by_suite[run.manifest.jobs.at(trial.job).suite];
                seen |= *reasons;
            }
        }
    }
    if (watched == 0) {
        return not_measured("throttled", "The driver does not report why the GPU slows down.");
    }
    Finding finding{.id = "throttled", .value = static_cast<double>(throttled), .unit = "samples"};
    if (throttled == 0) {
        finding.summary =
            fmt::format("The GPU reported no throttling around {}.", show_count(watched, "sample"));
        return finding;
    }
    for (const auto& [suite, samples] : by_suite) {
        finding.details["in_" + suite] = static_cast<double>(samples);
    }
    finding.verdict = Grade::limited;
    finding.key = true;
    finding.summary = fmt::format("The GPU was throttled ({}) during {} of {}; they are kept in the results.",
                                  fmt::join(throttle_names(seen), ", "), fmt::group_digits(throttled),
                                  show_count(watched, "sample"));
    finding.remedy =
        "Those timings show the card's limits, not the driver. Check its cooling and power limit.";
    return finding;
}

std::string telemetry_title(const Finding& throttled) {
    if (!throttled.value) {
        return "The driver reports the GPU's state, but not whether it was throttled";
    }
    return *throttled.value > 0 ? "The GPU was throttled during the run" : "The GPU reported no throttling";
}

}  // namespace

Disturbances throttling_disturbances(const Run& run) {
    // A median shrugs off fewer.
    constexpr double notable_share = 0.2;
    // A hardware slowdown halves the real clock, and the reported one need not show it.
    constexpr double least_slowdown = 2;
    struct Tally {
        double samples = 0;
        double throttled = 0;
        std::vector<double> clocks_mhz;  // while throttled
    };
    std::map<int, Tally> by_job;
    for (const Trial& trial : run.trials) {
        Tally& tally = by_job[trial.job];
        for (const Sample& sample : trial.samples) {
            ++tally.samples;
            tally.throttled += throttles_during(trial, sample) > 0U ? 1 : 0;
        }
        for (const Telemetry& reading : trial.telemetry) {
            if (reading.throttles > 0U && reading.clock_mhz > 0) {
                tally.clocks_mhz.push_back(static_cast<double>(*reading.clock_mhz));
            }
        }
    }
    std::map<std::string, std::vector<double>> clocks_by_suite;
    for (const auto& [index, tally] : by_job) {
        if (const Job& job = run.manifest.jobs.at(index);
            job.round >= main_round && tally.throttled > notable_share * tally.samples) {
            std::ranges::copy(tally.clocks_mhz, std::back_inserter(clocks_by_suite[job.suite]));
        }
    }
    Disturbances found;
    for (const auto& [suite, clocks_mhz] : clocks_by_suite) {
        Disturbance& throttling =
            found.emplace_back(Disturbance{DisturbanceKind::throttling, suite, least_slowdown});
        if (!clocks_mhz.empty()) {
            throttling.clock_mhz = median(clocks_mhz);
            throttling.most_slowdown =
                std::max(least_slowdown, maximum(gauge_series(run, gauges.front()).y) / minimum(clocks_mhz));
        }
    }
    return found;
}

Findings judge_telemetry(const Run& run) {
    const bool sampled =
        std::ranges::any_of(run.trials, [](const Trial& trial) { return !trial.samples.empty(); });
    if (run.manifest.device.kind != DeviceKind::gpu || !sampled) {
        return {};
    }
    Findings findings{throttle_finding(run), energy_finding(run)};
    SeriesPlot plot{.x = {"Time into the run", "s"}, .panels = {timings_panel(run)}};
    for (const Gauge& gauge : gauges) {
        Series series = gauge_series(run, gauge);
        findings.push_back(gauge_finding(gauge, series));
        if (!series.y.empty()) {
            plot.panels.push_back({.y = {gauge.label, gauge.unit}, .series = {std::move(series)}});
        }
    }
    if (plot.panels.size() > 1) {
        findings.front().figures = {
            {.name = "telemetry",
             .title = telemetry_title(findings.front()),
             .caption = "Each point is one trial against the same case in other processes. Points that "
                        "rise where the clock falls are the card's doing.",
             .body = std::move(plot)}};
    }
    return findings;
}

}  // namespace tickproof
