#pragma once

#include "instruments/instrument.hpp"
#include "instruments/telemetry.hpp"
#include "workloads/bench.hpp"
#include "workloads/command.hpp"

namespace tickproof {

// The one timing loop. It fills the bench's trial with samples, and runs the instrument around those after
// the warm-up. From the first launch to the last it allocates nothing.
void time_command(Bench& bench, Command& command, Instrument& instrument, TelemetryLog& telemetry);

}  // namespace tickproof
