#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/count.hpp"
#include "model/finding.hpp"

namespace tickproof {

// The members of a group are enabled one by one, and the kernel's two clocks are read a moment apart, so a
// counter that always ran can show a hair less.
constexpr bool is_multiplexed(double running_share) {
    constexpr double whole_share = 0.999;
    return running_share < whole_share;
}

// One event over all its boxes, sockets and kinds of core, in its unit.
struct CountTotal {
    std::optional<double> value;  // empty unless every part was measured; scaled up where multiplexed
    std::string unit;
    double running_share = 1;  // of the part that ran least
    bool user_only = false;    // the kernel's share is left out
    bool snapshot = false;     // a level, which does not grow with time or work
    std::map<int, double> by_socket;
    std::string reason;  // why value is empty
    std::string remedy;
    std::optional<Obstacle> obstacle;
};

CountTotal total_of(std::span<const Count> counts, std::string_view event, int window = 0);

// Why an event has no count.
struct CountGap {
    std::string reason;
    std::string remedy;
    std::optional<Obstacle> obstacle;
};

// One event over repeats of the same work.
struct CountTally {
    std::vector<double> values;  // one from each repeat that measured it
    std::string unit;
    double running_share = 1;  // the least of any
    bool user_only = false;
    std::int64_t missed = 0;  // repeats
    CountGap gap;             // of the last one missed

    // One repeat, whose count is the sum of its windows over `divisor`, or the mean of their snapshots.
    // Missing one window misses the repeat.
    void add(std::span<const CountTotal> windows, double divisor = 1);

    // A running machine always uses energy, but a virtual one may list the counter all the same.
    bool is_dead() const;
};

CountGap dead_counter_gap();

// `subject` opens the summary. Details: obstacle.
Finding gap_finding(std::string id, const std::string& subject, const CountGap& gap);

}  // namespace tickproof
