#include "judge/events/corrected_time.hpp"

#include <cmath>

namespace tickproof {

Estimate with_correction_error(Estimate time_ns, double tick_ns) {
    // Against their own clocks, kernels on an H100 are off by a tick and this share, alike in every process.
    constexpr double common_error = 0.001;
    if (time_ns.interval) {
        const auto widened = [&](double end) {
            return std::hypot(end - time_ns.value, tick_ns + common_error * time_ns.value);
        };
        time_ns.interval = {time_ns.value - widened(time_ns.interval->front()),
                            time_ns.value + widened(time_ns.interval->back())};
    }
    return time_ns;
}

bool is_too_short(double time_ns, double bias_ns, double tick_ns) {
    constexpr double coarsest_trusted_tick = 0.01;
    return time_ns < bias_ns || tick_ns > coarsest_trusted_tick * time_ns;
}

bool is_rough_bias(double time_ns, double bias_ns) {
    // It misses by about this share of itself, and alike in every process.
    constexpr double unpaired_bias_error = 0.1;
    return unpaired_bias_error * bias_ns > widest_trusted_margin * time_ns;
}

TimeRatio judge_ratios(Values ratios) {
    // A kernel should differ from itself far less often than the 5% that the ratio's own interval would
    // allow.
    constexpr double proof_level = 0.99;
    // The place of a kernel's code and data in memory moves its time by about this, alike in every process.
    constexpr double least_difference = 0.002;
    const auto proof = estimate_positive(ratios, proof_level).interval;
    return {estimate_positive(ratios),
            proof && ((*proof)[0] > 1 + least_difference || (*proof)[1] < 1 / (1 + least_difference))};
}

}  // namespace tickproof
