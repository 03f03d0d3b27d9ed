#include "compare/metric_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "compare/disturbances.hpp"
#include "compare/headline.hpp"
#include "compare/method_findings.hpp"
#include "compare/night_noise.hpp"
#include "compare/placement.hpp"
#include "compare/policy.hpp"
#include "model/units.hpp"
#include "stats/distributions.hpp"
#include "stats/estimate.hpp"

namespace tickproof {
namespace {

// The chance that an unchanged pair fails. The few gating metrics get a large part, to keep their power.
constexpr double gating_false_alarms = 0.0003;
constexpr double other_false_alarms = 0.0007;
// Drift is tested every night too, at this share of the metric's chance.
constexpr double drift_share = 0.25;
// One end of the 90% interval.
constexpr double false_sameness = 0.05;
// A smaller change of the host's speed is not worth naming as a cause.
constexpr double notably_slower_host = 1.1;
constexpr double shown_level = 0.95;
constexpr double miss_chance = 0.1;

std::optional<double> finite(double value) {
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// A mean that rose is also held against its own median, which the host's drift moves with it. The weight
// makes that tolerance 40% where the other is 60%, so that one sample in four cannot be four times as slow
// unseen.
constexpr double weight_of_slow_samples = 1.4;

// A host's slow spell strikes one part of a case, and there are a thousand parts for it to strike. So a part
// that rose while most of its case did not needs this many times the proof.
constexpr double proof_for_a_lone_part = 2;

// What the other times of its case say about one of them.
struct RestOfCase {
    std::optional<double> median_rise;  // of a mean: that of its median twin
    bool stayed = false;                // most of them did not rise
};

// How much worse a metric got, on its movement's scale, once all that is not the driver's doing is allowed
// for. Usually `least`, `suspected` and `most` all equal the estimate.
struct Harm {
    double least = 0;
    double suspected = 0;
    double most = 0;
    double undiscounted = 0;  // without the discount for shared cores
    double least_gain = 0;    // how much better it got, at least
    double proof_factor = 1;

    Harm(const MetricPair& pair, const Movement& movement, const RestOfCase& rest)
        : proof_factor(rest.stayed ? proof_for_a_lone_part : 1) {
        const auto distance = [&](double ratio) {
            return ratio <= 1 ? 0
                   : movement.scale.logarithmic
                       ? std::log(ratio)
                       : (ratio - 1) * std::max(std::abs(movement.old_value), std::abs(movement.new_value));
        };
        const double estimate =
            std::abs(movement.difference.estimate) * (got_worse(pair.rule, movement) ? 1 : -1);
        const double explained = distance(pair.size_ratio) + distance(pair.host_copy_ratio);
        const double hidden = distance(1 / pair.size_ratio) + distance(pair.baseline.most_slowdown);
        least = estimate - explained - distance(pair.baseline.discount.luck) -
                distance(std::max(pair.candidate.most_slowdown,
                                  pair.slowdown_by_host / std::max(1.0, pair.host_copy_ratio)));
        suspected = estimate - explained + hidden;
        undiscounted =
            suspected + distance(pair.candidate.discount.removed) - distance(pair.baseline.discount.removed);
        if (rest.median_rise && estimate + hidden > 0) {
            suspected = std::max(suspected, weight_of_slow_samples * (estimate - *rest.median_rise));
        }
        most = std::max(suspected, estimate + hidden);
        suspected = std::max(suspected, undiscounted);
        least_gain = -most - distance(pair.candidate.discount.luck);
    }

    Outcome outcome(const Difference& difference, double tolerance, double chance) const {
        const double proof = std::max(tolerance, difference.margin(chance));
        if (least > proof_factor * proof) {
            return Outcome::worse;
        }
        if (least_gain > proof && undiscounted < 0) {
            return Outcome::better;
        }
        return tolerance_needed(difference) <= tolerance ? Outcome::same : Outcome::inconclusive;
    }

    double tolerance_needed(const Difference& difference) const {
        return std::max(most + difference.margin(false_sameness), undiscounted);
    }
};

// One comparable metric, on its way to a change.
class MetricJudge {
public:
    MetricJudge(const MetricPair& pair, const Movement& movement, const Policy& policy, Design design,
                double chance, const RestOfCase& rest = {})
        : pair_(pair),
          movement_(movement),
          difference_(movement.difference),
          policy_(policy),
          design_(design),
          chance_(chance),
          harm_(pair, movement, rest),
          tolerance_(movement.distance_of(tolerance_of(pair, policy))) {}

    void judge(Change& change) const {
        change.old_value = movement_.old_value;
        change.new_value = movement_.new_value;
        change.tolerance = finite(movement_.share_of(tolerance_));
        change.p_value = corrected_p_value(difference_, chance_);
        change.smallest_change =
            finite(movement_.share_of(harm_.proof_factor * std::max(tolerance_, difference_.margin(chance_)) +
                                      difference_.margin(miss_chance)));
        if (movement_.old_value > 0) {
            change.ratio = movement_.new_value / movement_.old_value;
            const auto [low, high] = difference_.interval(shown_level);
            if (std::isfinite(movement_.value_at(high))) {
                change.interval = {movement_.value_at(low) / movement_.old_value,
                                   movement_.value_at(high) / movement_.old_value};
            }
        }
        change.outcome = harm_.outcome(difference_, tolerance_, chance_);
        if (change.outcome == Outcome::same && unreplicated()) {
            change.outcome = Outcome::inconclusive;
        }
        // A metric that does not gate need not be shown to be the same, but it must not look worse.
        change.required =
            change.outcome == Outcome::inconclusive && !change.gating && harm_.suspected > tolerance_;
        if (change.regressed() || (change.undecided() && pair_.baseline.most_slowdown == 1)) {
            change.rerun = Rerun::its_suite;
        }
    }

    Obstacles obstacles() const {
        Obstacles found;
        if (pair_.baseline.most_slowdown > 1) {
            found.disturbances.push_back(doubt_of(pair_.baseline.disturbance.value(), "baseline"));
        }
        if (pair_.candidate.most_slowdown > 1) {
            found.disturbances.push_back(doubt_of(pair_.candidate.disturbance.value(), "candidate"));
        }
        if (found.disturbances.empty() && pair_.slowdown_by_host > notably_slower_host) {
            found.disturbances.push_back({DoubtKind::slower_host, "candidate"});
        }
        const double needed =
            movement_.share_of(pair_.rule.gating ? harm_.tolerance_needed(difference_) : harm_.suspected);
        if (!unreplicated() && tolerance_rule(policy_, pair_.rule.id) == nullptr && std::isfinite(needed)) {
            found.tolerance_needed = needed;
        }
        return found;
    }

    std::string remedy(const Obstacles& obstacles) const {
        if (!obstacles.disturbances.empty()) {
            const Doubt& cause = obstacles.disturbances.front();
            return fmt::format("{} Measure the {} again, {}.", as_sentence(describe(cause)), cause.subject,
                               cause.kind == DoubtKind::unsteady
                                   ? "with this release, on four or more CPUs, and with /proc/irq readable"
                                   : "on an idle and cool machine");
        }
        if (harm_.most <= tolerance_ && harm_.undiscounted > tolerance_) {
            return "Some of the candidate's processes were much slower, which a shared core or the driver "
                   "can cause. It takes a quieter machine.";
        }
        return more_data() + ".";
    }

    // Scaled so that the metric's own `chance` becomes that of the whole comparison.
    static std::optional<double> corrected_p_value(const Difference& difference, double chance) {
        const double alone =
            student_cdf(-std::abs(difference.estimate) / difference.error(), difference.degrees);
        return finite(std::min(alone * (gating_false_alarms + other_false_alarms) / chance, 1.0));
    }

private:
    // How many runs, or files, measured it.
    std::size_t replicates(const MetricPair::Half& half) const {
        return design_ != Design::files
                   ? half.runs.size()
                   : std::transform_reduce(half.runs.begin(), half.runs.end(), std::size_t{0}, std::plus(),
                                           [](const auto& run) { return run.size(); });
    }

    bool unreplicated() const {
        return design_ == Design::files && replicates(pair_.baseline) == 1 &&
               replicates(pair_.candidate) == 1;
    }

    std::string more_data() const {
        constexpr int most_times = 20;
        if (!std::isfinite(difference_.error())) {
            return "It takes more runs, or a profile with more processes";
        }
        if (movement_.nights) {
            return "It takes more nights of history, a baseline of several nights, or a quieter machine";
        }
        const std::size_t before = replicates(pair_.baseline);
        const std::size_t after = replicates(pair_.candidate);
        if (const std::string lacking = files_lacking(before, after);
            design_ == Design::files && !lacking.empty()) {
            return "It takes " + lacking;
        }
        for (int times = 2; times <= most_times; ++times) {
            Difference better = difference_.with_more_runs(times);
            if (design_ != Design::apart) {
                better.run_variance = difference_.run_variance;  // a side stays one run
            }
            if (harm_.outcome(better, tolerance_, chance_) == Outcome::inconclusive) {
                continue;
            }
            return design_ == Design::interleaved
                       ? fmt::format("About {} times the processes would decide it (a longer profile)", times)
                       : fmt::format("About {} baseline and {} candidate {} would decide it", times * before,
                                     times * after, design_ == Design::files ? "files" : "runs");
        }
        return pair_.baseline.discount.luck > 1 && harm_.suspected > tolerance_
                   ? "It takes more baseline runs, or a quieter machine"
                   : "It takes a quieter machine";
    }

    const MetricPair& pair_;
    const Movement& movement_;
    const Difference& difference_;
    const Policy& policy_;
    Design design_;
    double chance_;
    Harm harm_;
    double tolerance_;
};

void judge_drift(Change& change, const MetricPair& pair, const Movement& tonight, const Policy& policy,
                 double chance) {
    const std::optional<Drift> drift =
        find_drift(pair, tonight, tonight.distance_of(tolerance_of(pair, policy)), drift_share * chance);
    if (!drift || !got_worse(pair.rule, drift->movement)) {
        return;
    }
    MetricJudge(pair, drift->movement, policy, Design::apart, chance).judge(change);
    change.outcome = Outcome::worse;
    change.required = false;
    change.rerun = Rerun::its_suite;
    change.p_value = MetricJudge::corrected_p_value(drift->evidence, drift_share * chance / drift_tests);
    change.remedy = "The device's history page shows since when.";
    change.summary = describe_movement(
        change, fmt::format(": a drift that the last {} nights show together", drift->nights));
}

void explain_absence(Change& change, const MetricPair& pair) {
    const auto value_of = [](const MetricPair::Half& half) {
        return half.runs.empty() ? std::nullopt : std::optional(estimate_positive(half.runs.front()).value);
    };
    const auto conclude = [&](Outcome outcome, bool required, std::string_view cause,
                              const char* remedy = "") {
        change.outcome = outcome;
        change.required = required;
        change.summary = as_sentence(fmt::format("{} is not compared: {}", change.label, cause));
        change.remedy = remedy;
    };
    if ((pair.baseline.voided || pair.candidate.voided) && pair.baseline.declared &&
        pair.candidate.declared) {
        conclude(Outcome::missing, false, "the event timer is untrusted, so host time stands in for it");
        return;
    }
    change.old_value = value_of(pair.baseline);
    change.new_value = value_of(pair.candidate);
    if (!pair.same_work) {
        conclude(Outcome::inconclusive, true, "the runs did different work, or timed it by different methods",
                 "Run the same workload on both sides, with the same timer.");
    } else if (!pair.baseline.declared) {
        conclude(
            Outcome::appeared, change.gating, "the baseline did not run it",
            change.gating ? "Run its suite on the baseline, or narrow the comparison with --suite." : "");
    } else if (!pair.candidate.declared) {
        conclude(Outcome::missing, true, "the candidate did not run it",
                 "Run the baseline's suites on the candidate, or narrow the comparison with --suite.");
    } else if (change.old_value) {
        conclude(Outcome::missing, true, "the candidate could not measure it",
                 "The candidate's own report says why.");
    } else if (change.gating) {
        conclude(Outcome::inconclusive, true, "the baseline could not measure it",
                 "The baseline's own report says why.");
    } else {
        conclude(Outcome::appeared, false, "the baseline could not measure it");
    }
}

// The sizes that a case reaches differ from run to run, and a case that is gone is missed as a whole.
bool has_a_change(const MetricPair& pair) {
    const bool before = !pair.baseline.runs.empty();
    const bool after = !pair.candidate.runs.empty();
    return pair.judged() && (pair.rule.of_a_case ? before && after : before || after || pair.rule.gating);
}

// How the times of all cases moved.
class CaseRises {
public:
    void add(const MetricPair& pair, const Movement& movement, const Policy& policy) {
        if (pair.rule.of_a_case) {
            rises_[pair.rule.id] = movement.difference.estimate;
            const bool rose =
                2 * movement.difference.estimate > movement.distance_of(tolerance_of(pair, policy));
            const bool too_short = movement.old_value < pair.rule.least_change;
            votes_[{pair.rule.case_id, pair.rule.aspect}] += rose ? 1 : too_short ? 0 : -1;
        }
    }

    RestOfCase around(const MetricRule& rule) const {
        const auto twin = rises_.find(rule.median_twin);
        return {twin == rises_.end() ? std::nullopt : std::optional(twin->second),
                rule.of_a_case && votes_.at({rule.case_id, rule.aspect}) <= 0};
    }

private:
    std::map<std::string, double> rises_;
    std::map<std::pair<std::string, Aspect>, int> votes_;  // parts that rose, less those that did not
};

// For the findings on the method.
void tally(MetricChanges& result, const MetricPair& pair, const Movement& movement, const Policy& policy) {
    if (pair.rule.of_a_case) {
        result.case_tolerances.push_back(tolerance_of(pair, policy).share);
    } else {
        ++result.compared;
    }
    if (movement.nights) {
        result.nights_learnt.push_back(static_cast<double>(movement.nights->nights));
    }
}

// For one metric of those that gate, or of the others.
double false_alarm_chance(const std::vector<MetricPair>& pairs, Design design, bool gating) {
    // In other tools' files every benchmark gates, so all their metrics share the chance evenly.
    const bool evenly = design == Design::files;
    const auto tested = std::ranges::count_if(pairs, [&](const MetricPair& pair) {
        return pair.comparable() && pair.judged() && (evenly || pair.rule.gating == gating);
    });
    const double own_share = gating ? gating_false_alarms : other_false_alarms;
    const double analyses = design == Design::interleaved ? 2 : 1;
    return (evenly ? gating_false_alarms + other_false_alarms : own_share) /
           (analyses * static_cast<double>(tested));
}

}  // namespace

MetricChanges compare_metrics(const std::vector<MetricPair>& pairs, const Policy& policy, Design design,
                              std::optional<double> clock_ratio) {
    const std::array chances{false_alarm_chance(pairs, design, false),
                             false_alarm_chance(pairs, design, true)};

    MetricChanges result;
    std::map<const MetricPair*, Movement> movements;
    CaseRises rises;
    for (const MetricPair& pair : pairs) {
        if (pair.judged() && pair.comparable()) {
            const Movement& movement = movements[&pair] =
                measure_movement(pair, design, chances.at(pair.rule.gating ? 1 : 0));
            rises.add(pair, movement, policy);
        }
    }
    for (const MetricPair& pair : pairs | std::views::filter(has_a_change)) {
        const MetricRule& rule = pair.rule;
        Change& change = result.changes.emplace_back(Change{.id = rule.id,
                                                            .label = rule.label,
                                                            .aspect = rule.aspect,
                                                            .gating = rule.gating,
                                                            .unit = pair.unit,
                                                            .of_a_case = rule.of_a_case,
                                                            .higher_is_better = rule.higher_is_better});
        if (!pair.comparable()) {
            explain_absence(change, pair);
            continue;
        }
        const double chance = chances.at(rule.gating ? 1 : 0);
        const Movement& movement = movements.at(&pair);
        const MetricJudge judge(pair, movement, policy, design, chance, rises.around(rule));
        judge.judge(change);
        if (change.outcome == Outcome::worse || change.outcome == Outcome::better) {
            change.place = place_change(pair, movement, pairs, design, clock_ratio);
        } else if (change.outcome == Outcome::inconclusive && (change.undecided() || !rule.of_a_case)) {
            change.remedy = judge.remedy(result.obstacles[rule.id] = judge.obstacles());
        }
        change.summary = describe_movement(change);
        if (change.outcome != Outcome::worse) {
            judge_drift(change, pair, movement, policy, chance);
        }
        tally(result, pair, movement, policy);
        if (pair.candidate.lost && change.outcome != Outcome::worse) {
            change.outcome = Outcome::missing;
            change.required = true;
            change.remedy = "Some of the candidate's runs could not measure it; their own reports say why.";
            change.rerun = Rerun::none;
            result.obstacles.erase(rule.id);
        }
    }
    return result;
}

}  // namespace tickproof
