#pragma once

// Which memory lies behind a socket's memory controllers, so that they can count its traffic.

#include <filesystem>
#include <optional>

#include "system/disturbances.hpp"

namespace tickproof {

// Shares of some pages. Empty when there were none, or the kernel does not tell.
struct MemoryReach {
    std::optional<double> other_socket_share;
    std::optional<double> cpuless_share;  // in nodes without CPUs: CXL, persistent memory, HBM beside DRAM
};

// Of the pages that a process gained between two placements, as seen from one CPU.
MemoryReach reach_of_new_pages(const PagePlacement& before, const PagePlacement& after, int cpu,
                               const std::filesystem::path& root = "/");

// In front of any node, as DRAM is of persistent memory, or HBM of DRAM.
bool has_memory_side_cache(const std::filesystem::path& root = "/");

}  // namespace tickproof
