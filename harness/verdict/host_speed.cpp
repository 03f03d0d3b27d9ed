#include "verdict/host_speed.hpp"

#include <cmath>

#include "stats/summary.hpp"
#include "verdict/disturbance.hpp"

namespace tickproof {
namespace {

double typical_time(const MetricPair::Half& half) {
    std::vector<double> medians(half.runs.size());
    std::ranges::transform(half.runs, medians.begin(), [](Values run) { return median(run); });
    return mean(medians);
}

}  // namespace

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

}  // namespace tickproof
