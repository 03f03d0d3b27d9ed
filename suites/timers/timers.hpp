#pragma once

// How far can host time and event time be trusted, for which commands and durations?

#include <array>
#include <string>
#include <vector>

#include "judge/events/accuracy.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::timers {

inline constexpr std::array commands{"kernel", "read", "write", "copy", "fill", "map"};
inline constexpr std::array tolerances{0.10, 0.05, 0.01};

// One timer's readings of one kind of command.
struct Accuracy {
    std::string timer;  // "event" or "host"
    std::string command;
    bool untrusted = false;
    std::string why_missing;  // when there are no ladders
    std::vector<Ladder> ladders;
    std::vector<double> noise_ns;           // these three have one entry a process
    std::vector<double> chain_bias_ns;      // by the portable method
    std::vector<double> own_clock_bias_ns;  // empty where kernels have no clock
    ErrorCurve raw;
    ErrorCurve corrected;

    Estimate bias() const { return estimate(own_clock_bias_ns.empty() ? chain_bias_ns : own_clock_bias_ns); }

    // "event/bias" for kernels, "event/copy/bias" for the rest.
    std::string id(const std::string& quantity) const;
};

Jobs plan(const Planning& planning);

inline std::string longest_job(const std::string& command) {
    return command + (command == "kernel" ? "/long" : "/large");
}

// How much event time grows when host time does, in that job. Empty when no command lasts long enough.
std::optional<Estimate> event_growth(const Readings& readings, const std::string& command);
constexpr double growth_tolerance = 0.01;

Accuracy measure_accuracy(const Readings& readings, Channel channel, const std::string& command);

// Bias, noise and floors.
Findings accuracy_findings(const Accuracy& accuracy);

// Ticks and rates.
Findings clock_findings(const Readings& readings);

// Does the event clock stay sound in a context that lives long? Both are empty unless the profile asks.
Jobs ageing_jobs(const ChainCalibration& chain, const Profile& profile);
Findings ageing_findings(const Readings& readings);

// The trust map and the evidence for it.
std::vector<Figure> accuracy_figures(const std::vector<Accuracy>& all);

Finding untrusted_event_finding(std::string id);

}  // namespace tickproof::suites::timers
