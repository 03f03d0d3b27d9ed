#include "compare/movement.hpp"

#include <algorithm>
#include <cmath>

#include "compare/night_noise.hpp"
#include "compare/noise_model.hpp"
#include "compare/policy.hpp"

namespace tickproof {
namespace {

using RunValues = std::vector<std::vector<double>>;

// A side's files are made together, as the processes of one run are.
RunValues on_scale(const RunValues& runs, const Scale& scale, Design design) {
    RunValues scaled;
    for (const std::vector<double>& run : runs) {
        if (scaled.empty() || design != Design::files) {
            scaled.emplace_back();
        }
        std::ranges::copy(scale.of(run), std::back_inserter(scaled.back()));
    }
    return scaled;
}

double level_of_runs(const RunValues& runs, const MetricRule& rule, const Scale& scale) {
    std::vector<double> means(runs.size());
    std::ranges::transform(runs, means.begin(), [&](Values values) {
        // Users pay the mean, and that of logarithms would hide most of one slow process.
        return rule.of_a_case && rule.aspect == Aspect::mean ? scale.of(mean(values))
                                                             : mean(scale.of(values));
    });
    return mean(means);
}

AssumedNoise assumed_noise(const MetricPair& pair, const Movement& movement, Design design) {
    using namespace noise_model;
    const double tolerance = movement.distance_of(tolerance_of(pair, {}));
    const BetweenRuns& days = pair.days_apart ? other_days : same_day;
    const OfTolerance& shares = pair.rule.of_a_case ? of_a_case : of_a_finding;
    AssumedNoise assumed{shares.process * tolerance, shares.run * tolerance, days.share,
                         days.constant_degrees, days.share_degrees};
    if (design == Design::files) {
        assumed.process = movement.distance_of(
            {pair.device == DeviceKind::gpu ? process_of_gpu_file : process_of_any_file});
        assumed.run = std::hypot(assumed.run, movement.distance_of({pair.pool_noise}));
    } else if (design == Design::interleaved) {
        assumed.run = movement.distance_of({least_run});
        assumed.run_share = 0;
    }
    return assumed;
}

}  // namespace

double Scale::of(double value) const {
    return logarithmic ? std::log(value + offset) : value;
}

std::vector<double> Scale::of(Values values) const {
    std::vector<double> levels(values.size());
    std::ranges::transform(values, levels.begin(), [this](double value) { return of(value); });
    return levels;
}

double Scale::value_at(double level) const {
    return logarithmic ? std::exp(level) - offset : level;
}

Scale scale_for(const MetricPair& pair) {
    const auto positive = [&](Values values) { return minimum(values) + pair.rule.least_change > 0; };
    return {std::ranges::all_of(pair.baseline.runs, positive) &&
                std::ranges::all_of(pair.candidate.runs, positive),
            pair.rule.least_change};
}

double Movement::share_of(double distance) const {
    return (value_at(distance) - old_value) / std::abs(old_value);
}

double Movement::distance_of(const Tolerance& tolerance) const {
    return scale.of(old_value + std::max(tolerance.share * std::abs(old_value), tolerance.amount)) -
           scale.of(old_value);
}

double Movement::value_at(double distance) const {
    return scale.value_at(scale.of(old_value) + distance);
}

Movement measure_movement(const MetricPair& pair, Design design, double chance) {
    const Scale scale = scale_for(pair);
    const RunValues before = on_scale(pair.baseline.runs, scale, design);
    const RunValues after = on_scale(pair.candidate.runs, scale, design);
    const double old_level = level_of_runs(pair.baseline.runs, pair.rule, scale);
    const double new_level = level_of_runs(pair.candidate.runs, pair.rule, scale);
    Movement movement{scale.value_at(old_level), scale.value_at(new_level), scale};
    const AssumedNoise assumed = assumed_noise(pair, movement, design);
    // Nothing is known of the noise of one process a side, so its variance stays infinite.
    const bool replicated = design == Design::files || before.size() + after.size() > 2 ||
                            before.front().size() + after.front().size() > 2;
    if (replicated) {
        movement.difference = design == Design::interleaved
                                  ? difference_of_pairs(before.front(), after.front(), assumed, chance)
                                  : difference_of_runs(before, after, assumed);
    }
    movement.difference.estimate = new_level - old_level;
    if (replicated && design != Design::interleaved) {
        movement.nights = learn_night_noise(pair, movement);
    }
    if (movement.nights) {
        movement.difference = difference_of_nights(pair, movement);
    }
    return movement;
}

bool got_worse(const MetricRule& rule, const Movement& movement) {
    // An instrument is judged by its error: a timer's bias should be 0, and a counter's slope 1.
    if (rule.aspect == Aspect::timer || rule.aspect == Aspect::counter) {
        const double ideal = rule.aspect == Aspect::counter ? 1 : 0;
        return std::abs(movement.new_value - ideal) > std::abs(movement.old_value - ideal);
    }
    return (movement.new_value > movement.old_value) != rule.higher_is_better;
}

namespace {

constexpr double default_share = 0.03;
// Event timers' bias differs by about this much between processes.
constexpr double default_amount_ns = 500;

// A CPU device shares its cores, caches and clock with all else on the host, and a process there runs at one
// of two speeds. These are what a quiet two-core virtual machine can show; a doubling still stands out.
constexpr double cpu_gating_share = 0.8;
// Among the hundreds of other metrics, one or two double by chance in most runs there.
constexpr double cpu_other_share = 2;
constexpr double cpu_other_amounts = 3;

}  // namespace

Tolerance tolerance_of(const MetricPair& pair, const Policy& policy) {
    const MetricRule& rule = pair.rule;
    Tolerance tolerance{std::max(rule.tolerance, policy.tolerance.value_or(default_share)),
                        rule.least_change > 0 ? rule.least_change
                        : pair.unit == "ns"   ? default_amount_ns
                                              : 0};
    // A counter counts as well on a CPU device as anywhere.
    if (pair.device == DeviceKind::cpu && rule.aspect != Aspect::counter) {
        if (!rule.gating) {
            tolerance = {std::max(tolerance.share, cpu_other_share), cpu_other_amounts * tolerance.amount};
        } else if (!policy.tolerance) {
            tolerance.share = std::max(tolerance.share, cpu_gating_share);
        }
    }
    if (const Policy::Tolerance* own = tolerance_rule(policy, rule.id)) {
        return {own->share, own->absolute.value_or(tolerance.amount)};
    }
    return tolerance;
}

}  // namespace tickproof
