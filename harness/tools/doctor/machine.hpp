#pragma once

#include <filesystem>

#include "counters/perf/perf_calls.hpp"
#include "tools/doctor/checkup.hpp"

namespace tickproof {

// The machine's facts, the settings that blur timings, and GPU device files that the user may not open.
Checkup check_machine(const std::filesystem::path& root = "/");

// A first look at each host clock. The `clocks` suite is the test.
Checkup check_host_clocks();

// Reads the counters once, and says which of them count and what keeps the others from it.
Checkup check_counters(const CounterHost& host = {});

}  // namespace tickproof
