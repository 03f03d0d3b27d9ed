#pragma once

#include "model/run.hpp"
#include "system/child_process.hpp"

// The environment variables that switch a driver on, or change what it does. A run keeps them among the
// machine's facts, as "env.NAME", so that it can be repeated.
namespace tickproof {

// Those of this process, and of `overrides`, which outrank them.
void record_driver_variables(Machine& machine, const Environment& overrides);

Environment recorded_driver_variables(const Machine& machine);

}  // namespace tickproof
