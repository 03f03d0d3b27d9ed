#pragma once

#include <string>

#include "device/opencl/session.hpp"

namespace tickproof {

// Without its place in the list.
Device describe_device(const cl::Device& device);

// Loads every registered driver, so only a worker may call it. `requested_library` may be empty.
Inventory take_inventory(const std::string& requested_library);

}  // namespace tickproof
