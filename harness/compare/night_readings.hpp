#pragma once

#include <span>
#include <string>
#include <vector>

#include "compare/metric_pair.hpp"
#include "model/night.hpp"

namespace tickproof {

// Whether a night stands for the device's usual state: it is whole, quiet, of that profile, and no rerun.
bool is_ordinary(const Night& night, const std::string& profile);

// Gives each pair the readings of those nights that measured the same work with a timer fit for it. They
// point into `nights`.
void attach_nights(std::vector<MetricPair>& pairs, const Side& baseline, const std::string& profile,
                   std::span<const Night> nights);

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
