#pragma once

#include "instruments/instrument.hpp"
#include "instruments/telemetry.hpp"
#include "workloads/bench.hpp"
#include "workloads/command.hpp"

namespace tickproof {

// The one timing loop. It fills the bench's trial with samples, and runs the instrument around those after
// the warm-up. It allocates nothing, apart from a reading of telemetry between batches in a long trial.
void time_command(Bench& bench, Command& command, Instrument& instrument, TelemetryLog& telemetry);

}  // namespace tickproof
