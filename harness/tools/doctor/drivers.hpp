#pragma once

#include <filesystem>

#include "model/device.hpp"
#include "tools/doctor/checkup.hpp"

namespace tickproof {

// Every device that was listed, and the platforms and GPUs that gave none.
Checkup check_devices(const Inventory& inventory, const std::filesystem::path& root = "/");

// Holds what a worker really mapped against what is registered, or against `selection` unless that is empty.
// A selection is what OCL_ICD_VENDORS takes: a folder, an .icd file or a library.
Checkup check_drivers(const Inventory& inventory, const std::string& selection,
                      const std::filesystem::path& root = "/");

}  // namespace tickproof
