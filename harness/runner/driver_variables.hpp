#pragma once

#include <string_view>

#include "model/run.hpp"
#include "system/child_process.hpp"

// The environment variables that switch a driver on, or change what it does. A run keeps them among the
// machine's facts, as "env.NAME", so that it can be repeated.
namespace tickproof {

// Those of this process, and of `overrides`, which outrank them.
void record_driver_variables(Machine& machine, const Environment& overrides);

// Those that are known to be a driver's settings, and so may be shown to its vendor.
Environment known_driver_settings(const Machine& machine);

// Of a fact of the machine: no variable, one that chooses the driver or the device, one that changes how the
// driver works, or any other.
enum class VariableKind { none, choice, tuning, unknown };
VariableKind variable_kind(std::string_view key);

// Whether this fact of the machine is any other variable. Its prefix is a driver's, but it may be the lab's
// own.
bool is_private_variable(std::string_view key);

}  // namespace tickproof
