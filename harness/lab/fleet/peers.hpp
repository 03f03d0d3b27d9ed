#pragma once

#include "lab/fleet/fleet.hpp"

namespace tickproof::fleet {

// Remarks on devices whose gating metrics differ from those of their peers: the same model on the same CPU,
// doing the same work. With nothing to remark, one finding says whether there were peers enough.
Findings peer_remarks(std::span<const FleetMember> members);

}  // namespace tickproof::fleet
