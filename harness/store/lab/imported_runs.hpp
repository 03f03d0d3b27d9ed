#pragma once

#include <utility>

#include "store/lab/lab_store.hpp"

namespace tickproof {

// Throws Error for a run that is incomplete, or does not say where or when it was made.
void check_importable(const JudgedRun& run);

// Copies the run from its source folder to its own host and device, unless it is there already.
std::pair<DeviceKey, Night> import_run(const LabStore& store, const JudgedRun& run);

}  // namespace tickproof
