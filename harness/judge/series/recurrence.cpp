// Counts the pairs of slow values at each distance. A period is a distance with far more pairs than the
// distances on either side of it, so a noisy spell, which raises them all, is not one.
#include "judge/series/recurrence.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

#include "stats/distributions.hpp"

namespace tickproof {
namespace {

constexpr double slow_z = 6;
constexpr double threshold_step = 3;  // higher thresholds are tried too, to rise above lesser outliers
constexpr std::size_t shortest_period = 3;
constexpr std::size_t followers_paired = 32;  // bounds the time, and the outliers tolerated in one cycle
constexpr double period_jitter = 0.06;        // "about every 64th" is 60 to 68
constexpr double least_cycle_share = 0.5;     // of the cycles must show the slow value
constexpr double chance_limit = 1e-3;         // for all the distances tried together

struct SlowValue {
    std::size_t position = 0;
    double excess = 0;
};

class PairCounts {
public:
    PairCounts(const std::vector<SlowValue>& slow, std::size_t length) : up_to_(length / 2 + 2) {
        for (std::size_t i = 0; i < slow.size(); ++i) {
            for (std::size_t j = i + 1; j < std::min(slow.size(), i + 1 + followers_paired); ++j) {
                const std::size_t distance = slow[j].position - slow[i].position;
                if (distance < up_to_.size()) {
                    ++up_to_[distance];
                }
            }
        }
        std::partial_sum(up_to_.begin(), up_to_.end(), up_to_.begin());
    }
    // Both ends are included.
    double between(std::size_t from, std::size_t to) const { return up_to_[to] - up_to_[from - 1]; }
    double per_distance(std::size_t from, std::size_t to) const {
        return between(from, to) / static_cast<double>(to - from + 1);
    }

private:
    std::vector<double> up_to_;
};

struct PeriodPeak {
    std::size_t from = 0;
    std::size_t to = 0;
    double surplus = 0;  // pairs beyond what chance gives
};

std::vector<PeriodPeak> peaks_of(const std::vector<SlowValue>& slow, std::size_t length, double jitter) {
    const PairCounts pairs(slow, length);
    const auto count = static_cast<double>(slow.size());
    const auto span = static_cast<double>(length);
    std::vector<PeriodPeak> peaks;
    for (std::size_t period = shortest_period; period <= length / fewest_cycles; ++period) {
        const auto slack = static_cast<std::size_t>(std::lround(jitter * static_cast<double>(period)));
        const std::size_t from = period - slack;
        const std::size_t to = period + slack;
        const auto width = static_cast<double>(to - from + 1);
        const double background =
            std::max({count * count / span, pairs.per_distance(period / 2 + 1, from - 1),
                      pairs.per_distance(to + 1, period + period / 2)});
        const double surplus = pairs.between(from, to) - background * width;
        const double cycles = span / static_cast<double>(period);
        if (surplus < least_cycle_share * (cycles - 1) || surplus < background * width) {
            continue;
        }
        // A window about a distance holds one follower at most, if it is a period's.
        const double chance = std::min(1.0, background * width / count);
        if (binomial_tail(std::min(count, pairs.between(from, to)), count, chance) * span / fewest_cycles <
            chance_limit) {
            peaks.push_back({from, to, surplus});
        }
    }
    return peaks;
}

Recurrence measure_peak(const std::vector<SlowValue>& slow, const PeriodPeak& peak) {
    std::vector<double> distances;
    std::vector<double> excesses;
    for (const SlowValue& value : slow) {
        const auto next =
            std::ranges::lower_bound(slow, value.position + peak.from, {}, &SlowValue::position);
        if (next != slow.end() && next->position <= value.position + peak.to) {
            distances.push_back(static_cast<double>(next->position - value.position));
            excesses.push_back(next->excess);
        }
    }
    return {.period = trimmed_mean(distances, 0.25), .excess = median(excesses)};
}

// Multiples of a period are peaks too, so take the first, at its highest point.
std::optional<Recurrence> first_recurrence(const std::vector<SlowValue>& slow, std::size_t length,
                                           double jitter) {
    const std::vector<PeriodPeak> peaks = peaks_of(slow, length, jitter);
    if (peaks.empty()) {
        return std::nullopt;
    }
    PeriodPeak best = peaks.front();
    for (const PeriodPeak& peak : peaks) {
        if (peak.from <= peaks.front().to + 1 && peak.surplus > best.surplus) {
            best = peak;
        }
    }
    return measure_peak(slow, best);
}

bool is_multiple(double period, double of) {
    return same_period(period, std::round(period / of) * of);
}

// `positions` ascend, and place each value on the axis along which periods are counted.
std::vector<Recurrence> recurrences_along(Values series, double least_excess,
                                          const std::vector<std::size_t>& positions) {
    const double centre = median(series);
    std::vector<Recurrence> found;
    for (double excess = slow_threshold(series, least_excess) - centre; excess > 0;
         excess *= threshold_step) {
        // A stall that spills into the next values counts once.
        std::vector<SlowValue> slow;
        for (std::size_t i = 1; i < series.size(); ++i) {
            if (series[i] > centre + excess && !(series[i - 1] > centre + excess)) {
                slow.push_back({positions[i], series[i] - centre});
            }
        }
        if (slow.size() < fewest_cycles - 1) {
            break;
        }
        for (const double jitter : {0.0, period_jitter}) {
            if (const auto recurrence = first_recurrence(slow, positions.back() + 1, jitter)) {
                found.push_back(*recurrence);
            }
        }
    }
    std::vector<Recurrence> distinct;
    for (const Recurrence& recurrence : found) {
        const auto repeats = [&](const Recurrence& other) {
            return same_period(recurrence.period, other.period);
        };
        const auto divides = [&](const Recurrence& other) {
            return other.period < recurrence.period && !repeats(other) &&
                   is_multiple(recurrence.period, other.period) && 2 * other.excess > recurrence.excess;
        };
        if (std::ranges::none_of(distinct, repeats) && std::ranges::none_of(found, divides)) {
            distinct.push_back(recurrence);
        }
    }
    return distinct;
}

// Adds each process's sighting of this period to `matches`, and says whether most had one.
bool seen_by_most(const Sightings& sightings, double period, std::vector<Recurrence>& matches) {
    std::size_t seen = 0;
    for (const std::vector<Recurrence>& process : sightings) {
        const auto match = std::ranges::find_if(
            process, [&](const Recurrence& other) { return same_period(period, other.period); });
        if (match != process.end()) {
            matches.push_back(*match);
            ++seen;
        }
    }
    return 2 * seen > sightings.size();
}

Recurrence typical_of(const std::vector<Recurrence>& matches) {
    std::vector<double> periods;
    std::vector<double> excesses;
    for (const Recurrence& match : matches) {
        periods.push_back(match.period);
        excesses.push_back(match.excess);
    }
    return {.period = median(periods), .excess = median(excesses)};
}

}  // namespace

bool same_period(double one, double other) {
    return std::abs(one - other) <= period_jitter * std::max(one, other);
}

double least_stall(Values series, StallSize size, double tick) {
    return std::max({size.ns, size.share * median(series), 2 * tick});
}

double slow_threshold(Values series, double least_excess) {
    return median(series) + std::max(least_excess, slow_z * robust_spread(series));
}

std::vector<Recurrence> find_recurrences(Values series, double least_excess) {
    std::vector<std::size_t> positions(series.size());
    std::iota(positions.begin(), positions.end(), 0);
    return recurrences_along(series, least_excess, positions);
}

std::vector<Recurrence> find_recurrences_in_time(Values series, double least_excess, Values times,
                                                 double resolution) {
    if (times.empty() || !std::ranges::is_sorted(times) || !(resolution > 0)) {
        return {};
    }
    // A long pause must not make the axis, and so the time taken, outgrow the series.
    constexpr double most_slots_for_value = 8;
    const double slot = std::max(resolution, (times.back() - times.front()) /
                                                 (most_slots_for_value * static_cast<double>(times.size())));
    std::vector<std::size_t> positions;
    for (const double time : times) {
        positions.push_back(static_cast<std::size_t>((time - times.front()) / slot));
    }
    std::vector<Recurrence> found = recurrences_along(series, least_excess, positions);
    for (Recurrence& recurrence : found) {
        recurrence.period *= slot;
    }
    return found;
}

std::optional<Recurrence> common_recurrence(const Sightings& one, const Sightings& other) {
    std::optional<Recurrence> costliest;
    for (const std::vector<Recurrence>& process : one) {
        for (const Recurrence& candidate : process) {
            std::vector<Recurrence> matches;
            if (!seen_by_most(one, candidate.period, matches) ||
                !seen_by_most(other, candidate.period, matches)) {
                continue;
            }
            const Recurrence typical = typical_of(matches);
            if (!costliest || typical.excess / typical.period > costliest->excess / costliest->period) {
                costliest = typical;
            }
        }
    }
    return costliest;
}

}  // namespace tickproof
