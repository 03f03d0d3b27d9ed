#include "verdict/disturbance.hpp"

#include <algorithm>
#include <limits>

#include "model/lookups.hpp"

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
                               DoubtKind::throttled};
    return {kinds.at(static_cast<std::size_t>(kind)), std::move(side)};
}

// By the finding, which the stored summaries of all nights have.
bool was_busy(const JudgedRun& run) {
    const Finding* busy = find_finding(run.judgement.findings, "load/busy");
    return busy != nullptr && busy->verdict == Verdict::limited;
}

}  // namespace tickproof
