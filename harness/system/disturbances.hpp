#pragma once

// What else may move a count: interrupts, and where a program's pages lie. `root` holds proc and sys.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

namespace tickproof {

// Interrupts served since boot, by one CPU or by all.
std::optional<std::int64_t> interrupts_served(std::optional<int> cpu = {},
                                              const std::filesystem::path& root = "/");

struct PagePlacement {
    std::map<int, std::int64_t> bytes_by_node;  // resident anonymous memory; empty without NUMA support
    std::optional<double> huge_share;           // of that memory

    // The share that lies elsewhere than on this node.
    std::optional<double> remote_share(int node) const;
};

// Of a living process, given its folder under /proc.
PagePlacement page_placement(const std::filesystem::path& process = "/proc/self");

// Pages given out since boot on the whole machine. Differences describe a program that has already ended.
struct PageAllocations {
    std::optional<std::int64_t> local;   // on the node of the CPU that asked
    std::optional<std::int64_t> remote;  // on another
    std::optional<std::int64_t> huge;    // transparent huge pages, given on a fault
};

PageAllocations page_allocations(const std::filesystem::path& root = "/");

// The size of the largest cache of one CPU.
std::optional<std::int64_t> last_level_cache_bytes(int cpu, const std::filesystem::path& root = "/");

}  // namespace tickproof
