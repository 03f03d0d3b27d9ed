#pragma once

#include <string>

#include "model/device.hpp"

namespace tickproof {

// What tells one card from another, the weakest first. A UUID follows a card from slot to slot, so it
// outranks the address.
enum class Identifier { none, name, pci_address, uuid };

struct DeviceIdentity {
    Identifier by = Identifier::none;
    std::string value;
};

// The best identifier that both have, if they agree on it. If not, none: two UUIDs in one slot are two cards.
DeviceIdentity shared_identity(const Device& one, const Device& other);

inline DeviceIdentity identity_of(const Device& device) {
    return shared_identity(device, device);
}

// Of two devices of one machine.
bool same_hardware(const Device& one, const Device& other);

}  // namespace tickproof
