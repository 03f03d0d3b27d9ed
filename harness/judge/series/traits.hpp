#pragma once

// What one process's timings show. Every step is near-linear, for series of millions.

#include <optional>
#include <vector>

#include "judge/series/modes.hpp"
#include "judge/series/recurrence.hpp"
#include "judge/series/steady_state.hpp"

namespace tickproof {

// No clock counts this far, in any unit; below it, sums of squares stay finite.
constexpr double longest_timing = 1e30;

constexpr bool is_possible_timing(double value) {
    return value >= 0 && value <= longest_timing;
}

struct LevelStep {
    std::size_t at = 0;  // the first sample of the new level
    double before = 0;
    double after = 0;
};

struct SeriesTraits {
    std::vector<double> values;          // the possible ones
    std::vector<std::size_t> positions;  // of each in the series as given
    std::size_t warmup = 0;              // how many of them come before the steady state
    std::optional<double> tick;
    // The rest need `fewest_runs_to_classify` values. Indices are into `values`.
    std::optional<SeriesShape> shape;
    std::vector<TimingMode> modes;
    std::vector<LevelStep> steps;
    std::vector<std::size_t> outliers;
    std::vector<Recurrence> stalls;

    Values steady() const { return Values(values).subspan(warmup); }
};

SeriesTraits traits_of(Values series);

}  // namespace tickproof
