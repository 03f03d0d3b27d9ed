#include "suite/series.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "stats/tick.hpp"
#include "suite/chain_calibration.hpp"

namespace tickproof {

std::optional<double> event_tick(const Readings& readings, std::string_view job) {
    if (!readings.events_trusted()) {
        return std::nullopt;
    }
    std::vector<std::int64_t> durations;
    for (const Reading& reading : readings.of(job)) {
        for (const double duration : reading.values(Channel::event)) {
            durations.push_back(std::llround(duration));
        }
    }
    return find_tick(durations);
}

JobSeries read_series(const Readings& readings, std::string_view job) {
    constexpr double coarsest_tick_share = 0.02;
    JobSeries series;
    const auto tick = event_tick(readings, job);
    if (tick && *tick <= coarsest_tick_share * median(readings.medians(job, Channel::event))) {
        series = {.channel = Channel::event, .tick_ns = *tick};
    }
    for (const Reading& reading : readings.of(job)) {
        if (std::vector<double> values = reading.values(series.channel); !values.empty()) {
            series.processes.push_back(std::move(values));
        }
    }
    return series;
}

std::string why_not_timed(const Readings& readings, std::string_view job) {
    return read_calibration(readings) ? readings.why_missing(job)
                                      : readings.why_missing(calibration_job().name);
}

Series plot_in_order(std::string name, Values values, bool joined) {
    constexpr std::size_t most_points = 1500;
    const std::size_t stretch = (values.size() + most_points - 1) / most_points;
    Series series{.name = std::move(name), .joined = joined};
    for (std::size_t first = 0; first < values.size(); first += stretch) {
        const Values part = values.subspan(first, std::min(stretch, values.size() - first));
        const auto highest = std::ranges::max_element(part);
        series.x.push_back(static_cast<double>(first + 1) + static_cast<double>(highest - part.begin()));
        series.y.push_back(*highest);
    }
    return series;
}

}  // namespace tickproof
