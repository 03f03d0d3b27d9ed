#pragma once

#include "store/lab/lab_store.hpp"

namespace tickproof {

// Oldest first.
std::vector<std::filesystem::path> approval_files(const LabStore& store, const DeviceKey& key);

// Throws Error for a night that cannot be part of a baseline.
void check_approvable(const Night& night);

}  // namespace tickproof
