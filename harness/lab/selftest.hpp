#pragma once

#include <filesystem>

#include "lab/selftest_plants.hpp"
#include "runner/prepare_run.hpp"

namespace tickproof::selftest {

// Chooses the device with the fault layer loaded, beneath any layers of the user's own.
// Throws Error if the layer is absent or the loader ignores it.
PreparedRun prepare(const DeviceOptions& device);

// Runs each plant and its control in a folder of its own within `folder`, naming each on standard error.
// After an interrupt it judges what it has.
Judgement run(const PreparedRun& prepared, std::span<const Plant> plants,
              std::span<const Unplantable> unplantable, const std::filesystem::path& folder);

}  // namespace tickproof::selftest
