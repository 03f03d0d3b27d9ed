#pragma once

#include "lab/store/lab_store.hpp"

namespace tickproof {

// Throws Error for a run that is incomplete, or does not say where or when it was made.
void check_importable(const JudgedRun& run);

// The host and device that the run's manifest names.
DeviceKey key_of_run(const LabStore& store, const JudgedRun& run);

// Copies the run from its source folder, unless it is there already.
Night import_run(const LabStore& store, const DeviceKey& key, const JudgedRun& run);

}  // namespace tickproof
