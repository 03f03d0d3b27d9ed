#include "compare/disturbances.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "compare/noise_model.hpp"
#include "model/finding.hpp"
#include "stats/summary.hpp"

namespace tickproof {

bool runs_on_the_card(const MetricRule& rule, DeviceKind device) {
    return rule.by_events && device == DeviceKind::gpu && rule.place == Place::execution;
}

double most_slowdown(const Disturbance& disturbance, const Metric& metric, DeviceKind device) {
    const MetricRule& rule = metric.rule;
    const bool of_the_host =
        disturbance.kind == DisturbanceKind::cpu_load || disturbance.kind == DisturbanceKind::cpu_quota;
    const bool on_the_card = runs_on_the_card(rule, device);
    const bool on_the_host = rule.place == Place::build || rule.place == Place::enqueue;
    if (!touches_suite(disturbance, section_of(rule.id)) || rule.aspect == Aspect::counter ||
        (of_the_host ? on_the_card : on_the_host)) {
        return 1;
    }
    // What gates is long work, or the best of several visits, and so escapes the host's time slices. Nothing
    // that the host waits for escapes the card's.
    const bool escapes_stalls = of_the_host ? rule.gating : on_the_card && rule.aspect == Aspect::level;
    const bool unbounded = (disturbance.stalls && !escapes_stalls) || rule.aspect == Aspect::spread ||
                           rule.aspect == Aspect::tail;
    return unbounded ? std::numeric_limits<double>::infinity() : disturbance.most_slowdown;
}

bool touches_suite(const Disturbance& disturbance, const std::string& suite) {
    return disturbance.suite.empty() || disturbance.suite == suite;
}

Doubt doubt_of(DisturbanceKind kind, std::string side) {
    constexpr std::array kinds{DoubtKind::busy, DoubtKind::over_quota, DoubtKind::shared_gpu,
                               DoubtKind::throttled, DoubtKind::unsteady};
    return {kinds.at(static_cast<std::size_t>(kind)), std::move(side)};
}

// By the finding, which the stored summaries of all nights have.
bool was_busy(const JudgedRun& run) {
    const Finding* busy = find_finding(run.judgement.findings, "load/busy");
    return busy != nullptr && busy->verdict == Grade::limited;
}

namespace {

double typical_time(const MetricPair::Half& half) {
    std::vector<double> medians(half.runs.size());
    std::ranges::transform(half.runs, medians.begin(), [](Values run) { return median(run); });
    return mean(medians);
}

// The share of the side's trials that the cause may have slowed.
double share_exposed(const Side& side, const MetricPair::Half& half, ChanceCause cause) {
    const auto is_exposed = [cause](const JudgedRun& run) {
        const Manifest& manifest = run.manifest;
        return manifest.device.kind == DeviceKind::gpu && !is_cuda(manifest.device) &&
               (cause == ChanceCause::user_events || !avoids_interrupts(manifest.topology));
    };
    if (std::ranges::none_of(side, is_exposed)) {
        return 0;
    }
    return cause == ChanceCause::user_events ? half.after_user_events : 1;
}

}  // namespace

void allow_for_unsteady_runs(MetricPair& pair, const Side& baseline, const Side& candidate) {
    const auto [cause, cost, slow_from] = pair.rule.chance_cost;
    if (cost == 0 || !pair.comparable()) {
        return;
    }
    const auto disturb = [](MetricPair::Half& half, double slowdown) {
        if (slowdown > half.most_slowdown) {
            half.disturbance = DisturbanceKind::unsteady;
            half.most_slowdown = slowdown;
        }
    };
    const double typical = typical_time(pair.baseline);
    const double candidate_exposed = share_exposed(candidate, pair.candidate, cause);
    if (candidate_exposed > 0) {
        disturb(pair.candidate, 1 + cost / typical);
    }
    if (share_exposed(baseline, pair.baseline, cause) == 0) {
        return;
    }
    // A machine that cannot do better must still be able to pass. Where most of the candidate's trials were
    // exposed too, like meets like, and the baseline is in doubt only when its fastest process may have been
    // slow, or shows that the rest were.
    constexpr double worst_slowdown_seen = 3;
    const double fastest = std::ranges::min(pair.baseline.runs | std::views::join);
    if (candidate_exposed <= 0.5 || (slow_from > 0 && fastest >= slow_from)) {
        disturb(pair.baseline, typical / std::max(typical - cost, typical / worst_slowdown_seen));
    } else if (typical - fastest > cost / 2) {
        disturb(pair.baseline, typical / std::max(typical - cost, fastest));
    }
}

std::optional<double> host_slowdown(const std::vector<MetricPair>& pairs) {
    constexpr std::size_t fewest = 6;
    std::vector<double> ratios;
    for (const MetricPair& pair : pairs) {
        if (pair.rule.driver_free && pair.comparable() && typical_time(pair.baseline) > 0) {
            ratios.push_back(typical_time(pair.candidate) / typical_time(pair.baseline));
        }
    }
    return ratios.size() >= fewest ? std::optional(median(ratios)) : std::nullopt;
}

double slowdown_by_host(const MetricPair& pair, double host_ratio) {
    const MetricRule& rule = pair.rule;
    // A CPU device's tolerances already hold all that its host does.
    if (host_ratio <= 1 || pair.device == DeviceKind::cpu || rule.aspect == Aspect::counter ||
        runs_on_the_card(rule, pair.device)) {
        return 1;
    }
    // A launch or a pinned transfer mostly waits for the card: on an H100 it follows the host by a third.
    const bool waits_for_the_card = rule.gating && rule.place != Place::build;
    return waits_for_the_card ? std::cbrt(host_ratio) : host_ratio;
}

CoreDiscount discount_shared_cores(std::span<std::vector<double>> runs, const MetricRule& rule,
                                   DeviceKind device) {
    if (device != DeviceKind::cpu || rule.own_code ||
        (rule.aspect != Aspect::level && rule.aspect != Aspect::mean)) {
        return {};
    }
    const auto as_time = [&](double value) { return rule.higher_is_better ? 1 / value : value; };
    std::vector<double> times;
    for (const std::vector<double>& run : runs) {
        std::ranges::transform(run, std::back_inserter(times), as_time);
    }
    std::ranges::sort(times);
    if (times.size() < 2 || !(times.front() > 0) || !std::isfinite(times.back())) {
        return {};
    }
    const double fast = mean(Values(times).first((times.size() + 2) / 3));
    std::vector<double> discounted;
    for (double& value : runs | std::views::join) {
        const double time = as_time(value);
        discounted.push_back(std::max(std::min(time, fast), time / noise_model::shared_core_slowdown));
        value = as_time(discounted.back());
    }
    return {.removed = mean(times) / mean(discounted),
            .luck = std::clamp(times[1] / fast, 1.0, noise_model::shared_core_slowdown)};
}

std::vector<double> without_slow_spells(std::vector<double> values, const MetricRule& rule) {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted, std::greater());
    const double next = sorted.at(sorted.size() / 3);
    for (double& value : values) {
        if (value - next <= rule.spell) {
            value = std::min(value, next);
        }
    }
    return values;
}

}  // namespace tickproof
