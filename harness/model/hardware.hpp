#pragma once

#include "model/device.hpp"

namespace tickproof {

// Whether two devices of one machine are the same hardware, by the best identifier that both have.
inline bool same_hardware(const Device& one, const Device& other) {
    // Every driver has its own name for the host's CPU.
    if (one.kind != other.kind || one.kind == DeviceKind::cpu) {
        return one.kind == other.kind;
    }
    for (const auto identifier : {&Device::uuid, &Device::pci_address, &Device::name}) {
        if (!(one.*identifier).empty() && !(other.*identifier).empty()) {
            return one.*identifier == other.*identifier;
        }
    }
    return true;
}

}  // namespace tickproof
