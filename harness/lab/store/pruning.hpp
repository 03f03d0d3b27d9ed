#pragma once

#include <cstdint>
#include <ctime>

#include "lab/store/lab_store.hpp"

namespace tickproof {

struct Pruned {
    std::int64_t nights = 0;
    std::int64_t unfinished = 0;
    std::int64_t baselines_kept = 0;  // nights that were old enough
    std::uintmax_t freed_bytes = 0;
    std::vector<std::string> problems;  // sentences on what was left alone
};

// Removes all but the record of each night from `cutoff` or before that was never approved, and leaves a
// short page in place of each report. A second call finishes what a killed one began.
Pruned prune_store(const LabStore& store, std::time_t cutoff);

// Removes what killed runs left behind some days ago. What it may not remove waits for prune_store.
void tidy_unfinished(const LabStore& store, const DeviceKey& key);

}  // namespace tickproof
