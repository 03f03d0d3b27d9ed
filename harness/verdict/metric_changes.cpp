#include "verdict/metric_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stats/distributions.hpp"
#include "verdict/change_words.hpp"
#include "verdict/file_noise.hpp"
#include "verdict/night_noise.hpp"
#include "verdict/night_readings.hpp"
#include "verdict/placement.hpp"
#include "verdict/policy.hpp"

namespace tickproof {
namespace {

constexpr double default_tolerance = 0.03;
constexpr double least_time_change_ns = 500;

// The chance that an unchanged pair fails. The few gating metrics get most of it, to keep their power.
constexpr double gating_false_alarms = 0.0012;
constexpr double other_false_alarms = 0.0003;

// Drift is tested every night too, at this share of the metric's chance.
constexpr double drift_share = 0.25;

constexpr double sameness_level = 0.90;
constexpr double shown_level = 0.95;
constexpr double miss_chance = 0.1;

bool shows_a_change(const Difference& difference, double tolerance, double chance) {
    return std::abs(difference.estimate) > std::max(tolerance, difference.margin(chance));
}

double furthest_plausible(const Difference& difference) {
    return std::abs(difference.estimate) + difference.margin((1 - sameness_level) / 2);
}

std::string what_would_decide(const MetricPair& pair, const Movement& movement, double tolerance,
                              double chance, Design design) {
    constexpr int most_times = 20;
    if (!std::isfinite(movement.difference.error())) {
        return "It takes a run with two processes or more.";
    }
    const double wider = movement.share_of(furthest_plausible(movement.difference));
    const std::string by_policy =
        std::isfinite(wider) ? fmt::format(", or a tolerance of {:.0f}%", std::ceil(100 * wider)) : "";
    if (movement.nights) {
        return fmt::format(
            "It takes more nights of history, a baseline of several nights, a quieter machine{}.", by_policy);
    }
    if (const std::string lacking = files_lacking(pair.baseline.runs.size(), pair.candidate.runs.size());
        design == Design::files && !lacking.empty()) {
        return fmt::format("It takes {}.", lacking);
    }
    for (int times = 2; times <= most_times; ++times) {
        Difference better = movement.difference.with_more_runs(times);
        if (design == Design::files) {
            better.run_variance = movement.difference.run_variance;  // a side's files stay one run
        }
        if (!shows_a_change(better, tolerance, chance) && furthest_plausible(better) > tolerance) {
            continue;
        }
        return design == Design::interleaved
                   ? fmt::format("About {} times the processes would decide it (a longer profile){}.", times,
                                 by_policy)
                   : fmt::format("About {} baseline and {} candidate {} would decide it{}.",
                                 times * pair.baseline.runs.size(), times * pair.candidate.runs.size(),
                                 design == Design::files ? "files" : "runs", by_policy);
    }
    return fmt::format("It takes a quieter machine{}.", by_policy);
}

std::optional<double> finite(double value) {
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// Scaled so that the metric's own `chance` becomes that of the whole comparison.
std::optional<double> corrected_p_value(const Difference& difference, double chance) {
    const double alone = student_cdf(-std::abs(difference.estimate) / difference.error(), difference.degrees);
    return finite(std::min(alone * (gating_false_alarms + other_false_alarms) / chance, 1.0));
}

void judge_movement(Change& change, const MetricPair& pair, const Movement& movement, const Policy& policy,
                    Design design, double chance) {
    const Difference& difference = movement.difference;
    const double tolerance = tolerance_of(pair, movement, policy);
    change.old_value = movement.old_value;
    change.new_value = movement.new_value;
    change.tolerance = finite(movement.share_of(tolerance));
    change.p_value = corrected_p_value(difference, chance);
    change.smallest_change = finite(
        movement.share_of(std::max(tolerance, difference.margin(chance)) + difference.margin(miss_chance)));
    if (movement.old_value > 0) {
        change.ratio = movement.new_value / movement.old_value;
        const auto [low, high] = difference.interval(shown_level);
        if (std::isfinite(movement.value_at(high))) {
            change.interval = {movement.value_at(low) / movement.old_value,
                               movement.value_at(high) / movement.old_value};
        }
    }
    const bool unreplicated =
        design == Design::files && pair.baseline.runs.size() == 1 && pair.candidate.runs.size() == 1;
    if (shows_a_change(difference, tolerance, chance)) {
        change.outcome = got_worse(pair.rule, movement) ? Outcome::worse : Outcome::better;
    } else if (furthest_plausible(difference) <= tolerance && !unreplicated) {
        change.outcome = Outcome::same;
    } else {
        change.remedy = what_would_decide(pair, movement, tolerance, chance, design);
    }
}

void judge_drift(Change& change, const MetricPair& pair, const Movement& tonight, const Policy& policy,
                 double chance) {
    const std::optional<Drift> drift =
        find_drift(pair, tonight, tolerance_of(pair, tonight, policy), drift_share * chance);
    if (!drift || !got_worse(pair.rule, drift->movement)) {
        return;
    }
    judge_movement(change, pair, drift->movement, policy, Design::apart, chance);
    change.outcome = Outcome::worse;
    change.p_value = corrected_p_value(drift->evidence, drift_share * chance / drift_tests);
    change.remedy = "The device's history page shows since when.";
    change.summary = describe_movement(change);
    change.summary.insert(change.summary.size() - 1,
                          fmt::format(": a drift that the last {} nights show together", drift->nights));
}

void explain_absence(Change& change, const MetricPair& pair) {
    const auto value_of = [](const MetricPair::Half& half) {
        return half.runs.empty() ? std::nullopt : std::optional(median(half.runs.front()));
    };
    const auto conclude = [&](Outcome outcome, std::string_view cause, const char* remedy = "") {
        change.outcome = outcome;
        change.summary = as_sentence(fmt::format("{} is not compared: {}", change.label, cause));
        change.remedy = remedy;
    };
    if (pair.untrusted && pair.baseline.declared && pair.candidate.declared) {
        conclude(Outcome::missing, "the event timer is untrusted, so host time is used where there is one");
        return;
    }
    change.old_value = value_of(pair.baseline);
    change.new_value = value_of(pair.candidate);
    if (!pair.same_work) {
        conclude(Outcome::inconclusive, "the runs did different work",
                 "Run the same workload on both sides.");
    } else if (!pair.baseline.declared) {
        conclude(Outcome::appeared, "the baseline did not run it");
    } else if (!pair.candidate.declared) {
        conclude(Outcome::missing, "the candidate did not run it",
                 "Run the baseline's suites on the candidate.");
    } else if (change.old_value) {
        conclude(Outcome::missing, "the candidate could not measure it",
                 "The candidate's own report says why.");
    } else if (change.gating) {
        conclude(Outcome::inconclusive, "the baseline could not measure it",
                 "The baseline's own report says why.");
    } else {
        conclude(Outcome::appeared, "the baseline could not measure it");
    }
}

}  // namespace

double tolerance_of(const MetricPair& pair, const Movement& movement, const Policy& policy) {
    double share = std::max(policy.tolerance.value_or(default_tolerance), pair.rule.tolerance);
    double amount = pair.rule.least_change > 0 ? pair.rule.least_change
                    : pair.unit == "ns"        ? least_time_change_ns
                                               : 0;
    if (const Policy::Tolerance* rule = tolerance_rule(policy, pair.rule.id)) {
        share = rule->share;
        amount = rule->absolute.value_or(amount);
    }
    return std::max(movement.distance_of(share),
                    movement.logarithmic ? std::log1p(amount / movement.old_value) : amount);
}

bool got_worse(const MetricRule& rule, const Movement& movement) {
    // An instrument is judged by its error: a timer's bias should be 0, and a counter's slope 1.
    if (rule.aspect == Aspect::timer || rule.aspect == Aspect::counter) {
        const double ideal = rule.aspect == Aspect::counter ? 1 : 0;
        return std::abs(movement.new_value - ideal) > std::abs(movement.old_value - ideal);
    }
    return (movement.new_value > movement.old_value) != rule.higher_is_better;
}

MetricChanges compare_metrics(const Side& baseline, const Side& candidate, const Policy& policy,
                              Design design, std::span<const Night> earlier) {
    std::vector<MetricPair> pairs = pair_metrics(baseline, candidate);
    attach_nights(pairs, baseline, candidate.front().manifest.plan.profile, earlier);
    const auto chance_for = [&](bool gating) {
        const auto tested = std::ranges::count_if(pairs, [&](const MetricPair& pair) {
            return pair.comparable() && pair.rule.part_of.empty() && pair.rule.gating == gating;
        });
        const double analyses = design == Design::interleaved ? 2 : 1;
        return (gating ? gating_false_alarms : other_false_alarms) / (analyses * static_cast<double>(tested));
    };
    const std::array chances{chance_for(false), chance_for(true)};
    const std::optional<double> clock_ratio = gpu_clock_ratio(baseline, candidate, pairs);
    MetricChanges result;
    for (const MetricPair& pair : pairs) {
        const MetricRule& rule = pair.rule;
        const bool measured = !pair.baseline.runs.empty() || !pair.candidate.runs.empty();
        if (!rule.part_of.empty() || !(measured || rule.gating)) {
            continue;
        }
        Change& change = result.changes.emplace_back(Change{.id = rule.id,
                                                            .label = rule.label,
                                                            .aspect = rule.aspect,
                                                            .gating = rule.gating,
                                                            .unit = pair.unit});
        if (!pair.comparable()) {
            explain_absence(change, pair);
            continue;
        }
        const double chance = chances.at(rule.gating ? 1 : 0);
        const Movement movement = measure_movement(pair, design, chance);
        judge_movement(change, pair, movement, policy, design, chance);
        if (change.outcome == Outcome::worse || change.outcome == Outcome::better) {
            change.place = place_change(pair, movement, pairs, design, clock_ratio);
        }
        change.summary = describe_movement(change);
        if (change.outcome != Outcome::worse) {
            judge_drift(change, pair, movement, policy, chance);
        }
        ++result.compared;
        if (movement.nights) {
            result.nights_learnt.push_back(static_cast<double>(movement.nights->nights));
        }
        if (pair.candidate.lost && change.outcome != Outcome::worse) {
            change.outcome = Outcome::missing;
            change.remedy = "Some of the candidate's runs could not measure it; their own reports say why.";
        }
    }
    return result;
}

}  // namespace tickproof
