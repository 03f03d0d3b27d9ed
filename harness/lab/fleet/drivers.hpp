#pragma once

#include "lab/fleet/fleet.hpp"

namespace tickproof::fleet {

// The version, and whether the driver is still the baseline's. Empty for a member that was not measured.
std::string driver_words(const FleetMember& member);

// For each model: which devices an upgrade passed by, and which have another driver than most.
Findings driver_remarks(std::span<const FleetMember> members);

}  // namespace tickproof::fleet
