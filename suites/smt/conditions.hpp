#pragma once

#include <array>

#include "smt.hpp"

namespace tickproof::suites::smt {

constexpr int empty_variant = 0;
constexpr int working_variant = 1;

struct Quantity {
    const FindingKind* kind;
    const char* label;
    double (*measure)(const Reading&);
    double tolerance = effect_tolerance;
};

// Means, because a neighbour on the same CPU takes rare, long turns that a median would not see.
inline double mean_host_time(const Reading& reading) {
    return mean(reading.values(Channel::host, working_variant));
}
inline double mean_event_time(const Reading& reading) {
    return mean(reading.values(Channel::event, working_variant));
}
inline double mean_launch_latency(const Reading& reading) {
    return mean(reading.values(Channel::host, empty_variant));
}
inline double host_time_spread(const Reading& reading) {
    return standard_deviation(reading.values(Channel::host, working_variant));
}

// A standard deviation of a few hundred samples is far less sure than their mean.
constexpr double spread_tolerance = 0.25;

inline constexpr std::array quantities{
    Quantity{&kinds::host_time, "host time", mean_host_time},
    Quantity{&kinds::event_time, "event time", mean_event_time},
    Quantity{&kinds::latency, "launch latency", mean_launch_latency},
    Quantity{&kinds::spread, "the spread of host time", host_time_spread, spread_tolerance}};

// One way to place a trial. Its job is BLOCK/NAME, and it is held against BLOCK/alone of the same process.
struct Condition {
    std::string block;
    std::string name;
    std::string phrase;
    std::optional<Placement> placement;  // empty when the machine cannot offer it
    std::string why_not;
    std::string where;  // of its neighbour, if that is pinned

    std::string job() const { return block + "/" + name; }
    std::string baseline() const { return block + "/alone"; }
};

std::vector<Condition> conditions(const Layout& layout);

}  // namespace tickproof::suites::smt
