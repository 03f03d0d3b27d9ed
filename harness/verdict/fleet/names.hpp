#pragma once

#include "verdict/fleet/fleet.hpp"

namespace tickproof::fleet {

using Members = std::vector<const FleetMember*>;

// The order in which node2 comes before node10.
bool counts_before(const std::string& one, const std::string& other);

// Their machines, each once: "node2, node10 and 5 more".
std::string host_names(const Members& members, std::size_t most = 12);

}  // namespace tickproof::fleet
