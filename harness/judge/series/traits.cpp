#include "judge/series/traits.hpp"

#include <algorithm>
#include <cmath>

#include "stats/change_points.hpp"
#include "stats/tick.hpp"

namespace tickproof {
namespace {

constexpr std::size_t most_blocks_for_steps = 2000;  // a level then lasts a 400th of a long series
constexpr double step_chance = 0.01;
constexpr double least_step = 0.02;     // as for a warm-up: a smaller shift misleads nobody
constexpr double outlier_spreads = 6;   // a million normal samples seldom reach it
constexpr double least_outlier = 0.02;  // of the level

// The step of the clock, or of the digits that were written.
std::optional<double> tick_of(Values values) {
    constexpr std::size_t most_values = 4096;
    constexpr double finest_share = 1e-7;  // of the median
    constexpr double largest_whole = 1e15;
    std::vector<double> sample;
    for (const Values block : blocks_of(values, most_values)) {
        sample.push_back(block.front());
    }
    const double top = maximum(sample);
    const double centre = median(sample) > 0 ? median(sample) : top;
    if (!std::isnormal(centre * finest_share) || top == minimum(sample)) {
        return std::nullopt;
    }
    const int coarsest = static_cast<int>(std::floor(std::log10(centre)));
    for (int exponent = coarsest; std::pow(10.0, exponent) >= finest_share * centre; --exponent) {
        const double digit = std::pow(10.0, exponent);
        if (std::ranges::all_of(
                sample, [&](double value) { return std::abs(std::remainder(value / digit, 1)) < 1e-6; })) {
            std::vector<std::int64_t> counts;
            counts.reserve(sample.size());
            for (const double value : sample) {
                counts.push_back(std::llround(std::min(value / digit, largest_whole)));
            }
            return digit * find_tick(counts).value_or(1);
        }
    }
    return std::nullopt;
}

// Where, within `around`, the values stop lying nearer to one level and begin to lie nearer to the other.
std::size_t exact_cut(Values around, const LevelStep& step) {
    std::size_t cut = 0;
    std::ptrdiff_t lead = 0;
    std::ptrdiff_t best = 0;
    for (std::size_t index = 0; index < around.size(); ++index) {
        lead += std::abs(around[index] - step.before) < std::abs(around[index] - step.after) ? 1 : -1;
        if (lead > best) {
            best = lead;
            cut = index + 1;
        }
    }
    return cut;
}

std::vector<LevelStep> steps_of(Values values, std::size_t offset) {
    // The middle half does not jump between modes, as a median does.
    const std::vector<Values> blocks = blocks_of(values, most_blocks_for_steps);
    std::vector<double> levels;
    levels.reserve(blocks.size());
    for (const Values block : blocks) {
        levels.push_back(middle_half(block));
    }
    std::vector<std::size_t> cuts = find_change_points(levels, step_chance);
    cuts.insert(cuts.begin(), 0);
    cuts.push_back(levels.size());
    const auto level = [&](std::size_t part) {
        return middle_half(Values(levels).subspan(cuts[part], cuts[part + 1] - cuts[part]));
    };
    std::vector<LevelStep> steps;
    for (std::size_t part = 1; part + 1 < cuts.size(); ++part) {
        LevelStep step{.before = level(part - 1), .after = level(part)};
        if (std::abs(step.after - step.before) > least_step * step.before) {
            const Values earlier = blocks[cuts[part] - 1];
            const Values around(earlier.data(), earlier.size() + blocks[cuts[part]].size());
            step.at =
                offset + static_cast<std::size_t>(earlier.data() - values.data()) + exact_cut(around, step);
            steps.push_back(step);
        }
    }
    return steps;
}

// Values far from their own level, or from every mode. They are looked for one by one, never in blocks.
void add_outliers(SeriesTraits& traits, std::size_t first, std::size_t end) {
    const Values stretch = Values(traits.values).subspan(first, end - first);
    std::vector<double> centres{median(stretch)};
    if (traits.modes.size() > 1) {
        for (const TimingMode& mode : traits.modes) {
            centres.push_back(mode.centre);
        }
    }
    const auto nearest = [&](double value) {
        return std::ranges::min(centres, {}, [&](double centre) { return std::abs(value - centre); });
    };
    for (const double centre : centres) {
        std::vector<double> members;
        std::ranges::copy_if(stretch, std::back_inserter(members),
                             [&](double value) { return nearest(value) == centre; });
        const double limit = std::max(
            {least_outlier * centre, outlier_spreads * robust_spread(members), 2 * traits.tick.value_or(0)});
        for (std::size_t index = first; index < end; ++index) {
            if (std::abs(traits.values[index] - centre) > limit && nearest(traits.values[index]) == centre) {
                traits.outliers.push_back(index);
            }
        }
    }
}

}  // namespace

SeriesTraits traits_of(Values series) {
    SeriesTraits traits;
    for (std::size_t position = 0; position < series.size(); ++position) {
        if (is_possible_timing(series[position])) {
            traits.values.push_back(series[position]);
            traits.positions.push_back(position);
        }
    }
    traits.shape = classify_series(traits.values);
    if (!traits.shape) {
        return traits;
    }
    traits.warmup = traits.shape->discard.value_or(0);
    traits.tick = tick_of(traits.values);
    const Values steady = traits.steady();
    const double tick = traits.tick.value_or(0);
    traits.modes = find_modes(steady, tick);
    traits.steps = steps_of(steady, traits.warmup);
    traits.stalls = find_recurrences(steady, least_stall(steady, recurring_stall, tick));
    std::size_t first = traits.warmup;
    for (const LevelStep& step : traits.steps) {
        add_outliers(traits, first, step.at);
        first = step.at;
    }
    add_outliers(traits, first, traits.values.size());
    std::ranges::sort(traits.outliers);
    traits.outliers.erase(std::unique(traits.outliers.begin(), traits.outliers.end()), traits.outliers.end());
    return traits;
}

}  // namespace tickproof
