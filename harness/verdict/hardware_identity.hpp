#pragma once

#include "verdict/differences.hpp"

namespace tickproof {

// Whether all runs, on both sides, came from one machine and one device. What a run does not say is no
// difference.
struct HardwareIdentity {
    bool same_machine = true;
    bool same_device = true;
    Contrasts contrasts;  // of the device
    Finding finding;
};

HardwareIdentity compare_hardware(const Side& baseline, const Side& candidate);

}  // namespace tickproof
