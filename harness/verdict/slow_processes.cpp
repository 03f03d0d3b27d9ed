#include "verdict/slow_processes.hpp"

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"
#include "verdict/noise_model.hpp"

namespace tickproof {

void discount_shared_cores(std::span<std::vector<double>> runs, const MetricRule& rule, DeviceKind device) {
    if (device != DeviceKind::cpu || (rule.aspect != Aspect::level && rule.aspect != Aspect::mean)) {
        return;
    }
    const auto as_time = [&](double value) { return rule.higher_is_better ? 1 / value : value; };
    std::vector<double> times;
    for (const std::vector<double>& run : runs) {
        std::ranges::transform(run, std::back_inserter(times), as_time);
    }
    std::ranges::sort(times);
    if (times.empty() || !(times.front() > 0) || !std::isfinite(times.back())) {
        return;
    }
    const double fast = mean(Values(times).first((times.size() + 2) / 3));
    for (std::vector<double>& run : runs) {
        for (double& value : run) {
            const double time = as_time(value);
            value = as_time(std::max(std::min(time, fast), time / noise_model::shared_core_slowdown));
        }
    }
}

std::vector<double> without_slow_spells(std::vector<double> values, double spell) {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted, std::greater());
    const double next = sorted.at(sorted.size() / 3);
    for (double& value : values) {
        value = std::max(std::min(value, next), value - spell);
    }
    return values;
}

}  // namespace tickproof
