#pragma once

#include "instruments/instrument.hpp"
#include "model/checkup.hpp"

namespace tickproof {

// A first look at each host clock. The `clocks` suite is the test.
Checkup check_host_clocks();

// Reads the counters once, and says which of them count and what keeps the others from it.
Checkup check_counters(Instrument& counters);

}  // namespace tickproof
