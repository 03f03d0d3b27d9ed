#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/imported.hpp"

namespace tickproof {

// All the readings of one event in a file. A sum with a missing part is NaN.
struct EventTally {
    std::string event;
    std::string unit;
    std::size_t readings = 0;
    std::size_t absent = 0;
    std::string absence;
    double counted_sum = 0;
    std::optional<double> least_running;
    std::optional<double> error_share;  // the largest that perf states
    std::map<std::size_t, double> by_run;
    std::map<std::size_t, double> by_interval;  // keys are positions in CountTally's lists
    std::map<std::size_t, double> by_place;
};

struct CountTally {
    struct Interval {
        double end_s = 0;
        double length_s = 0;
    };
    std::vector<Interval> intervals;
    std::vector<std::string> places;
    std::vector<EventTally> events;
};

// Every list is in the file's order.
CountTally tally_counts(std::span<const ImportedCount> counts);

// What the places are: "CPU", "core", "socket", or "part" for any other kind.
std::string_view place_noun(const CountTally& tally);

}  // namespace tickproof
