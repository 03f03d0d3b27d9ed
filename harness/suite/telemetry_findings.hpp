#pragma once

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// The throttle_bits of the readings on either side of the sample; empty when the driver gave none.
std::optional<unsigned> throttles_during(const Trial& trial, const Sample& sample);

// The GPU's clock, power, energy, temperature and throttling over a run. Empty for a CPU device.
Findings judge_telemetry(const Run& run);

}  // namespace tickproof
