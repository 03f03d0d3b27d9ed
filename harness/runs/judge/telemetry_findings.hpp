#pragma once

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// The GPU's clock, power, energy, temperature and throttling over a run. Empty for a CPU device.
Findings judge_telemetry(const Run& run);

// One for each suite in which a case was throttled.
Disturbances throttling_disturbances(const Run& run);

}  // namespace tickproof
