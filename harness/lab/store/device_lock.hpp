#pragma once

#include <chrono>

#include "model/night.hpp"
#include "system/files.hpp"

namespace tickproof {

// The sole right, on this machine, to measure a device, whatever the user and the store. The kernel holds it
// and no file does, so it ends with its process, however that ends.
class DeviceLock {
public:
    // Throws Error if another process still has it after `patience`, or an interrupt comes first.
    explicit DeviceLock(const DeviceKey& key, std::chrono::milliseconds patience = {});

private:
    Descriptor name_holder_;
};

}  // namespace tickproof
