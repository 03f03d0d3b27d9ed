#pragma once

#include <string>
#include <vector>

#include "model/night.hpp"

namespace tickproof::nightly {

struct LabDevice {
    DeviceKey key;
    Device device;
};

struct DeviceSelection {
    std::vector<LabDevice> present;  // to be measured, in this order
    std::vector<LabDevice> absent;   // they have a baseline, readable or not
};

// `wanted` is the text of --device.
bool is_wanted(const Device& device, const std::string& wanted);

// Every GPU that matches `wanted`, under each API, or else the first other device, unless a GPU is absent.
// `known` is what the store holds of this machine.
DeviceSelection select_devices(const std::vector<LabDevice>& offered, const std::vector<DeviceState>& known,
                               const std::string& wanted);

}  // namespace tickproof::nightly
