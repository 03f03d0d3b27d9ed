#pragma once

#include <string>

#include "model/device.hpp"

namespace tickproof {

// Says that a device is no GPU; empty for a GPU.
std::string device_notice(const Device& device);

}  // namespace tickproof
