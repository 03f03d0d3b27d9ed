#include "judge/events/corrected_time.hpp"

#include <cmath>

namespace tickproof {
namespace {

// What stays, alike in every launch and process, when kernels on an H100 are held against their own clocks.
double correction_error_ns(double time_ns, double tick_ns) {
    // A kernel's last writes land up to 240 ns later in the far half of the L2 than in the near one, and
    // nothing shows where the user's go.
    constexpr double placement_ns = 120;
    constexpr double share = 0.001;
    return tick_ns + placement_ns + share * time_ns;
}

}  // namespace

Estimate with_correction_error(Estimate time_ns, double tick_ns) {
    if (time_ns.interval) {
        const auto widened = [&](double end) {
            return std::hypot(end - time_ns.value, correction_error_ns(time_ns.value, tick_ns));
        };
        time_ns.interval = {time_ns.value - widened(time_ns.interval->front()),
                            time_ns.value + widened(time_ns.interval->back())};
    }
    return time_ns;
}

bool is_too_short(double time_ns, double bias_ns, double tick_ns) {
    constexpr double coarsest_trusted_tick = 0.01;
    return time_ns < bias_ns || tick_ns > coarsest_trusted_tick * time_ns ||
           correction_error_ns(time_ns, tick_ns) > widest_trusted_margin * time_ns;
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
