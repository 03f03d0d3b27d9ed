#pragma once

#include "counters/gpu/telemetry.hpp"
#include "counters/instrument.hpp"
#include "workloads/workload.hpp"

namespace tickproof {

// The one timing loop. It fills the context's trial with samples, and runs the instrument around those after
// the warm-up. From the first launch to the last it allocates nothing.
void time_command(TrialContext& context, Command& command, Instrument& instrument, TelemetryLog& telemetry);

}  // namespace tickproof
