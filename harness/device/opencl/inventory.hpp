#pragma once

#include <string>

#include "model/device.hpp"

namespace tickproof {

// Loads every registered driver, so only a worker may call it. `requested_library` may be empty.
Inventory take_inventory(const std::string& requested_library);

}  // namespace tickproof
