#pragma once

#include "instruments/perf/perf_calls.hpp"
#include "model/checkup.hpp"

namespace tickproof {

// A first look at each host clock. The `clocks` suite is the test.
Checkup check_host_clocks();

// Reads the counters once, and says which of them count and what keeps the others from it.
Checkup check_counters(const CounterHost& host = {});

}  // namespace tickproof
