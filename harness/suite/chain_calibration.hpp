#pragma once

#include <cstdint>
#include <optional>

#include "suite/readings.hpp"

namespace tickproof {

// How fast the device runs the "chain" workload, so that a suite can ask for kernels by duration.
// It rests on host time alone.
struct ChainCalibration {
    double step_ns = 0;
    double launch_ns = 0;  // host time of a chain of no steps

    // A power of two, so that runs on one machine mostly choose the same work.
    std::int64_t steps_for(double duration_ns) const;
};

// Plan this in round 0.
Job calibration_job();

// Empty when that job failed.
std::optional<ChainCalibration> read_calibration(const Readings& readings);

}  // namespace tickproof
