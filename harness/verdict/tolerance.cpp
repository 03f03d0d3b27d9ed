#include "verdict/tolerance.hpp"

#include <algorithm>

#include "verdict/policy.hpp"

namespace tickproof {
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
