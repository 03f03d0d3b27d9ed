#include "lab/history/metric_history.hpp"

#include <algorithm>
#include <cmath>

#include "compare/night_readings.hpp"
#include "stats/change_points.hpp"

namespace tickproof {
namespace {

// The chances that an unchanged device's page shows a step or a drift, each shared among its metrics.
constexpr double page_false_steps = 0.05;
constexpr double page_false_drifts = 0.005;

Change change_along(const MetricPair& pair, const Movement& movement) {
    return {.id = pair.rule.id,
            .label = pair.rule.label,
            .outcome = got_worse(pair.rule, movement) ? Outcome::worse : Outcome::better,
            .unit = pair.unit,
            .old_value = movement.old_value,
            .new_value = movement.new_value,
            .ratio = movement.old_value > 0 ? std::optional(movement.new_value / movement.old_value)
                                            : std::nullopt};
}

void find_steps(MetricHistory& history, const MetricPair& pair, const Policy& policy, const Scale& scale,
                double chance) {
    std::vector<double> scaled;
    scaled.reserve(history.ordinary.size());
    for (const MetricHistory::Point& point : history.ordinary) {
        scaled.push_back(scale.of(point.value));
    }
    const auto level = [&](std::size_t first, std::size_t end) {
        return median(Values(scaled).subspan(first, end - first));
    };
    std::vector<std::size_t> cuts = find_change_points(scaled, chance);
    cuts.insert(cuts.begin(), 0);
    cuts.push_back(scaled.size());
    for (std::size_t index = 1; index < cuts.size(); ++index) {
        const std::size_t at = cuts[index];
        if (at < scaled.size()) {
            const double before = level(cuts[index - 1], at);
            const double after = level(at, cuts[index + 1]);
            const Movement step{scale.value_at(before), scale.value_at(after), scale};
            if (std::abs(after - before) <= step.distance_of(tolerance_of(pair, policy))) {
                continue;
            }
            history.steps.push_back({at, change_along(pair, step)});
        }
        history.levels.resize(at, scale.value_at(level(history.levels.size(), at)));
    }
}

void place_baseline(MetricHistory& history, const MetricPair& pair, const Policy& policy,
                    const Scale& scale) {
    std::vector<double> levels;
    levels.reserve(pair.baseline.runs.size());
    for (const std::vector<double>& run : pair.baseline.runs) {
        levels.push_back(mean(scale.of(run)));
    }
    history.baseline = scale.value_at(mean(levels));
    const Movement from_baseline{.old_value = *history.baseline, .scale = scale};
    const double tolerance = from_baseline.distance_of(tolerance_of(pair, policy));
    history.tolerated = {from_baseline.value_at(-tolerance), from_baseline.value_at(tolerance)};
}

// `latest` is the night that is the pair's candidate.
std::optional<Change> drift_until(std::size_t latest, MetricPair pair, const MetricHistory& history,
                                  const Policy& policy, double chance) {
    const auto first_after = std::ranges::find(pair.nights, true, &NightReading::after_baseline);
    if (!pair.comparable() || first_after == pair.nights.end() ||
        (!history.steps.empty() &&
         history.ordinary[history.steps.back().point].night >= first_after->night)) {
        return std::nullopt;
    }
    std::erase_if(pair.nights, [&](const NightReading& reading) { return reading.night >= latest; });
    const Movement movement = measure_movement(pair, Design::apart, chance);
    const auto drift = find_drift(pair, movement, movement.distance_of(tolerance_of(pair, policy)), chance);
    return drift ? std::optional(change_along(pair, drift->movement)) : std::nullopt;
}

MetricHistory trace_metric(const MetricPair& pair, const Policy& policy, double chance) {
    Scale scale = scale_for(pair);
    scale.logarithmic &= std::ranges::all_of(
        pair.nights, [&](const NightReading& night) { return minimum(night.values) + scale.offset > 0; });
    MetricHistory history{.rule = pair.rule, .unit = pair.unit};
    for (const NightReading& reading : pair.nights) {
        if (const double level = level_of(reading, scale); std::isfinite(level)) {
            (reading.ordinary ? history.ordinary : history.left_out)
                .push_back({reading.night, scale.value_at(level)});
        }
    }
    find_steps(history, pair, policy, scale, chance);
    if (pair.same_work && !pair.baseline.runs.empty()) {
        place_baseline(history, pair, policy, scale);
    }
    return history;
}

// The newest ordinary night, or else the newest with a run.
std::optional<std::size_t> latest_run(std::span<const Night> nights, const Side& baseline) {
    std::optional<std::size_t> latest;
    for (std::size_t index = nights.size(); index-- > 0;) {
        const Night& night = nights[index];
        const JudgedRun& model = baseline.empty() ? night.summary : baseline.back();
        if (is_ordinary(night, model.manifest.plan.profile)) {
            return index;
        }
        if (!latest && night.has_run()) {
            latest = index;
        }
    }
    return latest;
}

}  // namespace

std::vector<MetricHistory> trace_metrics(std::span<const Night> nights, const Side& baseline,
                                         const Policy& policy) {
    const std::optional<std::size_t> latest = latest_run(nights, baseline);
    if (!latest) {
        return {};
    }
    const Side candidate{nights[*latest].summary};
    const std::string& profile = candidate.front().manifest.plan.profile;
    std::vector<MetricPair> pairs = pair_metrics(baseline, candidate);
    attach_nights(pairs, baseline, profile, nights);
    std::erase_if(pairs,
                  [](const MetricPair& pair) { return !pair.rule.part_of.empty() || pair.nights.empty(); });

    const auto count = static_cast<double>(pairs.size());
    std::vector<MetricHistory> histories;
    for (const MetricPair& pair : pairs) {
        MetricHistory& history = histories.emplace_back(trace_metric(pair, policy, page_false_steps / count));
        if (is_ordinary(nights[*latest], profile)) {
            history.drift = drift_until(*latest, pair, history, policy, page_false_drifts / count);
        }
    }
    return histories;
}

}  // namespace tickproof
