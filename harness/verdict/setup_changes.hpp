#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/night.hpp"

namespace tickproof {

// A driver, kernel or firmware that differs from the one last seen.
struct SetupChange {
    std::size_t night = 0;  // the index of the first night with the new one
    std::string what;       // "driver", "kernel", "microcode", "BIOS" or "VBIOS"
    std::string from;
    std::string to;
};

// Oldest first. The driver is told by its hash. A night that does not say is no change.
std::vector<SetupChange> find_setup_changes(std::span<const Night> nights);

}  // namespace tickproof
