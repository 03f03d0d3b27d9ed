#pragma once

#include "instruments/instrument.hpp"
#include "workloads/bench.hpp"
#include "workloads/command.hpp"

namespace tickproof {

// The one timing loop. It fills the bench's trial with samples, runs the instrument around those after the
// warm-up, and allocates nothing from the first launch to the last.
void time_command(Bench& bench, Command& command, Instrument& instrument);

}  // namespace tickproof
