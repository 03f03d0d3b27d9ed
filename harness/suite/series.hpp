#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/figure.hpp"
#include "stats/summary.hpp"
#include "suite/readings.hpp"

namespace tickproof {

// The durations of one job's samples, in order, from each process.
struct JobSeries {
    Channel channel = Channel::host;
    double tick_ns = 0;  // of event time; 0 for host time
    std::vector<std::vector<double>> processes;

    std::string timer() const { return channel == Channel::event ? "event time" : "host time"; }
};

// The step of the event timer in this job. Empty when events cannot be trusted, or never varied.
std::optional<double> event_tick(const Readings& readings, std::string_view job);

// In event time where that is trusted and fine enough to show a change of a few percent, else in host time.
JobSeries read_series(const Readings& readings, std::string_view job);

// Why a job that is planned from the calibration has no readings: the calibration's own failure, if there was
// one.
std::string why_not_timed(const Readings& readings, std::string_view job);

// Values against their position, from 1. A long series keeps the highest of each stretch, so that a plot
// stays small and loses no spike.
Series plot_in_order(std::string name, Values values, bool joined);

}  // namespace tickproof
