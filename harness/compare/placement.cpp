#include "compare/placement.hpp"

#include <algorithm>
#include <cmath>

namespace tickproof {
namespace {

// A cause is named when it accounts for this much of the change.
constexpr double explaining_share = 0.5;
constexpr double placing_chance = 0.025;

// Parts overlap: a driver may queue, and even run, a kernel inside the enqueue call. So they are declared
// from the most direct reading to the remainder, and the first that explains the change takes it.
std::optional<Place> place_by_parts(const MetricPair& whole, const Movement& movement,
                                    const std::vector<MetricPair>& pairs, Design design) {
    std::optional<Place> place;
    for (const MetricPair& part : pairs) {
        const bool belongs = !part.rule.part_of.empty() &&
                             (whole.rule.id + "/").starts_with(part.rule.part_of + "/") &&
                             part.unit == whole.unit && whole.rule.aspect == Aspect::level;
        if (!belongs || !part.comparable()) {
            continue;
        }
        const Movement own = measure_movement(part, design, placing_chance);
        if ((own.new_value - own.old_value) / (movement.new_value - movement.old_value) >= explaining_share) {
            return part.rule.place;
        }
        place = Place::unknown;
    }
    return place;
}

// Whether one timer's reading of the same work clearly failed to follow the other's. A host time holds a
// launch too, so times are compared by their differences; the launch is a small part of what a rate is taken
// over.
bool left_behind(const MetricPair& follower, const Movement& leader, Design design) {
    const Movement own = measure_movement(follower, design, placing_chance);
    const auto followed = [&](double distance) {
        const double moved = own.value_at(distance) - own.old_value;
        return moved / (leader.new_value - leader.old_value);
    };
    const auto [low, high] = own.difference.interval(1 - 2 * placing_chance);
    return followed(own.difference.estimate) < explaining_share &&
           std::max(followed(low), followed(high)) < 1;
}

std::optional<double> usual_clock(const Side& side) {
    std::vector<double> clocks;
    for (const JudgedRun& run : side) {
        for (const Finding& finding : run.judgement.findings) {
            if (finding.id == "telemetry/clock" && finding.value > 0) {
                clocks.push_back(*finding.value);
            }
        }
    }
    return clocks.empty() ? std::nullopt : std::optional(mean(clocks));
}

}  // namespace

Place place_change(const MetricPair& pair, const Movement& movement, const std::vector<MetricPair>& pairs,
                   Design design, std::optional<double> clock_ratio) {
    if (const std::optional<Place> place = place_by_parts(pair, movement, pairs, design)) {
        return *place;
    }
    const MetricPair* host = find_pair(pairs, pair.rule.host_twin);
    if (host != nullptr && host->comparable() && left_behind(*host, movement, design)) {
        return Place::timer;
    }
    for (const MetricPair& event : pairs) {
        if (event.rule.host_twin == pair.rule.id && event.comparable() &&
            left_behind(event, movement, design)) {
            return Place::unknown;
        }
    }
    if (pair.rule.place == Place::execution && clock_ratio && movement.scale.logarithmic) {
        const double speed_up =
            pair.rule.higher_is_better ? movement.difference.estimate : -movement.difference.estimate;
        if (std::log(*clock_ratio) / speed_up >= explaining_share) {
            return Place::gpu_clock;
        }
    }
    return pair.rule.place;
}

std::optional<double> gpu_clock_ratio(const Side& baseline, const Side& candidate,
                                      const std::vector<MetricPair>& pairs) {
    for (const MetricPair& pair : pairs) {
        if (pair.rule.place == Place::gpu_clock && pair.comparable()) {
            const Movement clock = measure_movement(pair, Design::apart, placing_chance);
            return clock.new_value / clock.old_value;
        }
    }
    const std::optional<double> before = usual_clock(baseline);
    const std::optional<double> after = usual_clock(candidate);
    return before && after ? std::optional(*after / *before) : std::nullopt;
}

}  // namespace tickproof
