// Candidate steps are scored by how much better "multiples of this step, and a few strays" predicts the
// differences than "any whole number" does. The score is a log-likelihood ratio, so it also measures chance.
#include "stats/tick.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <vector>

namespace tickproof {
namespace {

constexpr std::size_t most_differences = 512;  // more add time and no certainty
constexpr std::size_t fewest_for_fine_clock = 16;
constexpr double stray_share = 0.05;
constexpr double decisive_score = 12;  // odds of 160,000 to 1, against a few hundred candidates
constexpr double hopeless_score = -30;
constexpr double rounding_error = 1.2;       // two readings, each rounded to a whole number
constexpr double slew_share = 1e-4;          // a disciplined clock varies its step by about this much
constexpr double smallest_inexact_step = 6;  // below it, rounding reaches most whole numbers
constexpr double most_telling_chance = 0.8;  // a fit that chance gives more often says nothing
constexpr int most_steps_in_gap = 48;

struct Level {
    std::int64_t value = 0;
    double count = 0;
};

struct TickCandidate {
    double step = 0;
    double score = 0;
};

// The distinct magnitudes in ascending order. The first is always zero, even if its count is.
std::vector<Level> levels_of(std::span<const std::int64_t> differences) {
    std::vector<std::int64_t> moved;
    for (const std::int64_t difference : differences) {
        if (difference != 0 && difference != std::numeric_limits<std::int64_t>::min()) {
            moved.push_back(std::abs(difference));
        }
    }
    const std::size_t kept = std::min(moved.size(), most_differences);
    const double kept_share =
        moved.empty() ? 1 : static_cast<double>(kept) / static_cast<double>(moved.size());
    std::vector<Level> levels{{0, static_cast<double>(differences.size() - moved.size()) * kept_share}};
    for (std::size_t i = 0; i < kept; ++i) {
        moved[i] = moved[i * moved.size() / kept];
    }
    moved.resize(kept);
    std::ranges::sort(moved);
    for (const std::int64_t value : moved) {
        if (value != levels.back().value) {
            levels.push_back({value, 0});
        }
        ++levels.back().count;
    }
    return levels;
}

double score_of(bool on_step, double chance) {
    return on_step ? std::log((1 - stray_share) / chance) : std::log(stray_share / (1 - chance));
}

// The commonest value earns nothing: a fine clock repeats itself too, when it times the same thing.
TickCandidate try_whole_step(const std::vector<Level>& levels, const Level& commonest, std::int64_t step) {
    if (step < 2 || commonest.value % step != 0) {
        return {};
    }
    const double hit = score_of(true, 1 / static_cast<double>(step));
    const double miss = score_of(false, 1 / static_cast<double>(step));
    double score = -hit * (commonest.count + 1);  // and one value went into choosing the step
    for (const Level& level : levels) {
        score += level.count * (level.value % step == 0 ? hit : miss);
    }
    return {static_cast<double>(step), score};
}

// A running least-squares fit of offset = origin + index * step.
class Lattice {
public:
    void add(double index, double offset) {
        ++points_;
        const double from_mean = index - mean_index_;
        mean_index_ += from_mean / points_;
        mean_offset_ += (offset - mean_offset_) / points_;
        index_squares_ += from_mean * (index - mean_index_);
        products_ += from_mean * (offset - mean_offset_);
    }
    double step() const { return products_ / index_squares_; }
    double index_of(double offset) const {
        return std::round(mean_index_ + (offset - mean_offset_) / step());
    }
    double at(double index) const { return mean_offset_ + (index - mean_index_) * step(); }
    // The error of at(), in units of one point's error.
    double leverage(double index) const {
        return std::sqrt(1 / points_ + (index - mean_index_) * (index - mean_index_) / index_squares_);
    }

private:
    double points_ = 0;
    double mean_index_ = 0;
    double mean_offset_ = 0;
    double index_squares_ = 0;
    double products_ = 0;
};

double error_across(std::int64_t gap) {
    return std::max(rounding_error, slew_share * static_cast<double>(gap));
}

// The most that try_inexact_step() could score, if all these differences fitted.
double score_ceiling(double differences, std::int64_t gap, int steps) {
    const double error = error_across(gap);
    const double longest_step = (static_cast<double>(gap) + 2 * error) / steps;
    return differences * score_of(true, 2 * error / longest_step);
}

// Supposes that `steps` steps lie between two levels, then works outwards from them. Each level that fits
// sharpens the step enough to test the next.
TickCandidate try_inexact_step(const std::vector<Level>& nearest_first, const Level& commonest,
                               std::int64_t gap, int steps) {
    const std::int64_t anchor = nearest_first.front().value;
    Lattice lattice;
    lattice.add(0, 0);
    lattice.add(steps, static_cast<double>(gap));
    const double error = error_across(gap);
    const auto chance_at = [&](double offset) {
        return 2 * error * (1 + lattice.leverage(lattice.index_of(offset))) / lattice.step();
    };
    double score = 0;
    for (const Level& level : nearest_first) {
        const auto offset = static_cast<double>(level.value - anchor);
        const double chance = chance_at(offset);
        if (chance > most_telling_chance) {
            if (std::abs(offset) >= static_cast<double>(gap) && chance_at(-offset) > most_telling_chance) {
                break;  // the rest are further still from the fitted points
            }
            continue;
        }
        const double index = lattice.index_of(offset);
        const double tolerance = error * (1 + lattice.leverage(index));
        const bool fits = std::abs(offset - lattice.at(index)) <= tolerance;
        if (!fits && (level.value == 0 || level.value == commonest.value)) {
            return {};
        }
        const bool is_seed = level.value == anchor || level.value == anchor + gap;
        if (!fits || static_cast<double>(std::abs(level.value - commonest.value)) > 2 * tolerance) {
            score += std::max(0.0, level.count - (is_seed ? 1 : 0)) * score_of(fits, chance);
        }
        if (score < hopeless_score) {
            return {};
        }
        if (fits && !is_seed) {
            lattice.add(index, offset);
        }
    }
    return {lattice.step(), score};
}

// Common divisors of a few neighbours at a time, so that a stray spoils only some of them.
std::vector<std::int64_t> whole_steps(const std::vector<Level>& levels, const Level& commonest) {
    constexpr std::size_t groups = 8;
    constexpr std::size_t neighbours = 8;
    std::vector<std::int64_t> steps;
    for (std::size_t group = 0; group < groups; ++group) {
        const std::size_t first = group * levels.size() / groups;
        std::int64_t divisor = commonest.value;
        for (std::size_t i = first; i < std::min(first + neighbours, levels.size()); ++i) {
            divisor = std::gcd(divisor, levels[i].value);
            steps.push_back(divisor);
        }
    }
    std::ranges::sort(steps);
    steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
    return steps;
}

struct LevelGap {
    std::int64_t from = 0;
    std::int64_t width = 0;
};

// Pairs of levels that are probably few steps apart: the closest, and the commonest with its runner-up.
std::vector<LevelGap> seed_gaps(const std::vector<Level>& levels, const Level& commonest) {
    constexpr std::size_t closest_pairs = 4;
    std::vector<LevelGap> gaps;
    Level runner_up{commonest.value, 0};
    for (std::size_t i = 0; i < levels.size(); ++i) {
        if (i > 0 && static_cast<double>(levels[i].value - levels[i - 1].value) >= smallest_inexact_step) {
            gaps.push_back({levels[i - 1].value, levels[i].value - levels[i - 1].value});
        }
        const auto distance = static_cast<double>(std::abs(levels[i].value - commonest.value));
        if (distance >= smallest_inexact_step && levels[i].count > runner_up.count) {
            runner_up = levels[i];
        }
    }
    std::ranges::stable_sort(gaps, {}, &LevelGap::width);
    gaps.resize(std::min(gaps.size(), closest_pairs));
    gaps.push_back({std::min(commonest.value, runner_up.value), std::abs(commonest.value - runner_up.value)});
    return gaps;
}

}  // namespace

std::optional<double> find_tick(std::span<const std::int64_t> differences) {
    const std::vector<Level> levels = levels_of(differences);
    const Level commonest = std::ranges::max(levels, {}, &Level::count);
    TickCandidate best;
    const auto consider = [&](const TickCandidate& candidate) {
        best = candidate.score > best.score ? candidate : best;
    };
    for (const std::int64_t step : whole_steps(levels, commonest)) {
        consider(try_whole_step(levels, commonest, step));
    }
    const double telling = std::transform_reduce(levels.begin(), levels.end(), -commonest.count, std::plus(),
                                                 [](const Level& level) { return level.count; });
    for (const LevelGap& gap : seed_gaps(levels, commonest)) {
        const double most_steps =
            std::min<double>(most_steps_in_gap, static_cast<double>(gap.width) / smallest_inexact_step);
        const auto could_win = [&](int steps) {
            return steps <= most_steps && score_ceiling(telling, gap.width, steps) > best.score;
        };
        if (!could_win(1)) {
            continue;
        }
        std::vector<Level> nearest_first = levels;
        std::ranges::stable_sort(nearest_first, {},
                                 [&](const Level& level) { return std::abs(level.value - gap.from); });
        for (int steps = 1; could_win(steps); ++steps) {
            consider(try_inexact_step(nearest_first, commonest, gap.width, steps));
        }
    }
    if (best.score >= decisive_score) {
        return best.step;
    }
    std::int64_t divisor = 0;
    double moved = 0;
    for (const Level& level : std::span(levels).subspan(1)) {
        divisor = std::gcd(divisor, level.value);
        moved += level.count;
    }
    return divisor == 1 && moved >= fewest_for_fine_clock ? std::optional(1.0) : std::nullopt;
}

}  // namespace tickproof
