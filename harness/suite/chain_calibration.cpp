#include "suite/chain_calibration.hpp"

#include <algorithm>
#include <cmath>

#include "model/units.hpp"
#include "model/workloads.hpp"
#include "stats/summary.hpp"

namespace tickproof {

std::int64_t ChainCalibration::steps_for(double duration_ns) const {
    // The chain counts its steps in 32 bits, and takes 64 in a turn of its loop.
    return std::int64_t{1} << std::clamp(std::lround(std::log2(duration_ns / step_ns)), 6L, 31L);
}

Job calibration_job() {
    // Milliseconds on any device: far above a launch, and far below a display's watchdog.
    constexpr std::int64_t steps = 1 << 20;
    return {
        .name = "pace",
        .workload = workload::Chain{},
        .timing = {.variants = {{.size = 0}, {.size = steps}}, .blocks = 8, .budget_ns = 40 * millisecond}};
}

std::optional<ChainCalibration> read_calibration(const Readings& readings) {
    for (const Reading& reading : readings.of("pace")) {
        // Load only ever adds time. It can hold up every empty launch, but no real launch costs as much as
        // the chain's steps.
        const double chain_ns = minimum(reading.values(Channel::host, 1));
        const double launch_ns = std::min(minimum(reading.values(Channel::host, 0)), chain_ns / 2);
        const double work_ns = chain_ns - launch_ns;
        if (work_ns > 0) {
            return ChainCalibration{work_ns / static_cast<double>(reading.job->timing.variants.at(1).size),
                                    launch_ns};
        }
    }
    return std::nullopt;
}

}  // namespace tickproof
