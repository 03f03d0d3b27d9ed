#include "stats/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace tickproof {
namespace {

// With more, a step could pass for the noise's own wandering.
constexpr double most_correlation = 0.8;

// The noise's standard deviation from one value to the next, which a few steps and spikes do not reach.
double jitter_of(Values values) {
    constexpr double kept_share = 0.8;
    constexpr double normal_quantile_of_kept = 1.2816;
    std::vector<double> moves(values.size() - 1);
    std::ranges::transform(values.subspan(1), values, moves.begin(),
                           [](double now, double before) { return std::abs(now - before); });
    return quantile(moves, kept_share) / normal_quantile_of_kept / std::sqrt(2.0);
}

// Hampel's filter. A running median follows a step, so only what comes back is replaced.
std::vector<double> without_spikes(Values values, double jitter) {
    constexpr std::size_t window = 5;
    constexpr double spike_jitters = 4;
    std::vector<double> calm(values.begin(), values.end());
    for (std::size_t at = 0; at < values.size(); ++at) {
        const std::size_t first = std::min(at - std::min(at, window / 2), values.size() - window);
        const double usual = median(values.subspan(first, window));
        if (std::abs(values[at] - usual) > spike_jitters * jitter) {
            calm[at] = usual;
        }
    }
    return calm;
}

// Fits levels to any stretch in constant time, from running sums.
class LevelFits {
public:
    LevelFits(Values values, double jitter) : jitter_(jitter), sums_(1) {
        const double centre = median(values);
        for (const double raw : values) {
            const long double value = raw - centre;
            const Sums& last = sums_.back();
            sums_.push_back({last.values + value, last.squares + value * value,
                             last.products + (values_.empty() ? 0 : value * values_.back())});
            values_.push_back(value);
        }
    }

    // The sum of squares that a step at `at` explains.
    double gain(std::size_t first, std::size_t at, std::size_t end) const {
        return static_cast<double>(std::pow(level(at, end) - level(first, at), 2) * (at - first) *
                                   (end - at) / (end - first));
    }

    // Twice the log likelihood ratio of two levels to one, each with first-order autoregressive noise.
    double evidence(std::size_t first, std::size_t at, std::size_t end) const {
        // A few values can agree by luck, so the whole series' noise weighs in as this many.
        constexpr double prior_values = 4;
        constexpr double fitted_parameters = 3;
        const Residuals left = residuals(first, at);
        const Residuals right = residuals(at, end);
        const Residuals stepped{left.squares + right.squares,
                                left.products + right.products + left.last * right.first, left.first,
                                right.last};
        const long double prior = prior_values * jitter_ * jitter_ + rounding_share * sums_[end].squares;
        const long double ratio =
            (residuals(first, end).innovations() + prior) / (stepped.innovations() + prior);
        return (static_cast<double>(end - first) + prior_values - fitted_parameters) *
               std::log(static_cast<double>(ratio));
    }

    // A slope that is cut into stairs has none that fits better than a line does.
    bool beats_a_line(std::size_t first, std::size_t at, std::size_t end) const {
        const long double middle = static_cast<long double>(first + end - 1) / 2;
        long double moment = 0;
        long double spread = 0;
        for (std::size_t index = first; index < end; ++index) {
            moment += (index - middle) * values_[index];
            spread += (index - middle) * (index - middle);
        }
        return gain(first, at, end) > moment * moment / spread;
    }

private:
    // What differences of the running sums can be wrong by.
    static constexpr long double rounding_share = 1e-15L;

    struct Sums {
        long double values = 0;
        long double squares = 0;
        long double products = 0;  // of each value with the one before
    };

    struct Residuals {
        long double squares = 0;
        long double products = 0;
        long double first = 0;
        long double last = 0;

        // The sum of squares that the best correlation leaves (Prais and Winsten).
        long double innovations() const {
            const long double inner = squares - first * first - last * last;
            const long double correlation =
                inner > 0 ? std::clamp<long double>(products / inner, 0, most_correlation) : 0;
            return std::max(0.0L, squares - 2 * correlation * products + correlation * correlation * inner);
        }
    };

    long double level(std::size_t first, std::size_t end) const {
        return (sums_[end].values - sums_[first].values) / (end - first);
    }

    Residuals residuals(std::size_t first, std::size_t end) const {
        const long double centre = level(first, end);
        const long double count = end - first;
        return {.squares = sums_[end].squares - sums_[first].squares - count * centre * centre,
                .products = sums_[end].products - sums_[first + 1].products - (count + 1) * centre * centre +
                            centre * (values_[first] + values_[end - 1]),
                .first = values_[first] - centre,
                .last = values_[end - 1] - centre};
    }

    double jitter_;
    std::vector<Sums> sums_;
    std::vector<long double> values_;
};

// Starts from the shortest levels and joins the most alike first. Splitting from the top would let one step
// hide another, as noise.
class LevelJoiner {
public:
    LevelJoiner(const LevelFits& fits, std::size_t count) : fits_(fits), count_(count) {
        for (std::size_t at = 0; at + shortest_level <= count; at += shortest_level) {
            cuts_[at] = 0;
        }
        cuts_[count] = 0;
        for (std::size_t at = shortest_level; at + shortest_level <= count; at += shortest_level) {
            reopen(cuts_.find(at));
        }
    }

    // The cuts that have that much evidence, between 0 and the count.
    std::vector<std::size_t> join(double least_evidence) {
        while (!open_.empty()) {
            const std::size_t at = open_.extract(open_.begin()).value().second;
            const auto next = cuts_.erase(cuts_.find(at));
            const auto previous = std::prev(next);
            const std::size_t best = best_near(previous->first, at, next->first);
            if (best != at) {
                reopen(cuts_.emplace(best, 0).first);
            } else if (std::min(at - previous->first, next->first - at) >= shortest_level &&
                       fits_.evidence(previous->first, at, next->first) > least_evidence) {
                cuts_.emplace(at, 0);
                continue;
            }
            reopen(previous);
            reopen(next);
        }
        std::vector<std::size_t> cuts;
        for (const auto& [at, gain] : cuts_) {
            cuts.push_back(at);
        }
        return cuts;
    }

private:
    using Cuts = std::map<std::size_t, double>;  // with the gain under which each is open

    void reopen(Cuts::iterator cut) {
        auto& [at, gain] = *cut;
        if (at == 0 || at == count_) {
            return;
        }
        open_.erase({gain, at});
        gain = fits_.gain(std::prev(cut)->first, at, std::next(cut)->first);
        open_.emplace(gain, at);
    }

    // A move may crowd a neighbour, which then goes. It must gain clearly, so that rounding cannot keep the
    // cuts moving.
    std::size_t best_near(std::size_t first, std::size_t at, std::size_t end) const {
        constexpr std::size_t reach = 2 * shortest_level;
        constexpr double clearly = 1 + 1e-6;
        std::size_t best = at;
        double most = fits_.gain(first, at, end);
        const std::size_t last = std::min(end - 1, at + reach);
        for (std::size_t other = std::max(first + 1, at - std::min(at, reach)); other <= last; ++other) {
            if (const double gain = fits_.gain(first, other, end); gain > clearly * most + least_gain) {
                best = other;
                most = gain;
            }
        }
        return best;
    }

    static constexpr double least_gain = 1e-12;  // in a series whose range is 1

    const LevelFits& fits_;
    std::size_t count_;
    Cuts cuts_;
    std::set<std::pair<double, std::size_t>> open_;  // cuts yet to be judged, the weakest first
};

}  // namespace

std::vector<std::size_t> find_change_points(Values values, double chance) {
    if (values.size() < 2 * shortest_level) {
        return {};
    }
    const double jitter = jitter_of(values);
    std::vector<double> calm = without_spikes(values, jitter);
    const double range = maximum(calm) - minimum(calm);
    if (!(range > 0) || !std::isfinite(range)) {
        return {};
    }
    std::ranges::transform(calm, calm.begin(), [&](double value) { return value / range; });
    const LevelFits fits(calm, jitter / range);

    // Any value could start a level, and the evidence at each has about a chi-squared tail.
    const double least_evidence = 2 * std::log(static_cast<double>(values.size()) / chance);
    const std::vector<std::size_t> cuts = LevelJoiner(fits, calm.size()).join(least_evidence);
    std::vector<std::size_t> steps;
    for (std::size_t index = 1; index + 1 < cuts.size(); ++index) {
        if (fits.beats_a_line(cuts[index - 1], cuts[index], cuts[index + 1])) {
            steps.push_back(cuts[index]);
        }
    }
    return steps;
}

}  // namespace tickproof
