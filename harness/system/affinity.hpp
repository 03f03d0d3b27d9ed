#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/topology.hpp"

namespace tickproof {

// The CPUs on which a thread may run, in ascending order. Thread 0 is the caller.
std::vector<int> allowed_cpus(pid_t thread = 0);
bool confine_to(const std::vector<int>& cpus, pid_t thread = 0);

std::vector<pid_t> own_threads(const std::filesystem::path& root = "/");

// Keeps the calling thread on one CPU, and gives it back its former ones at the end of the scope.
class CpuPin {
public:
    explicit CpuPin(int cpu);
    ~CpuPin();
    CpuPin(const CpuPin&) = delete;
    CpuPin& operator=(const CpuPin&) = delete;

    // False when the kernel refused, or agreed without moving the thread.
    bool held() const { return held_; }

private:
    std::vector<int> former_;
    bool held_;
};

// A binding places only new pages, and the allocator may hand out old ones. Throws Unsupported unless memory
// that has been written lies on the placement's node, if it names one.
void require_placed(std::span<const std::byte> memory, const Placement& placement);

// Holds this process to a Placement's CPU and memory node, and puts all back at the end of the scope.
class ScopedPlacement {
public:
    // `every_thread` places the driver's threads too, and not only the caller.
    ScopedPlacement(const Placement& placement, bool every_thread);
    ScopedPlacement(const ScopedPlacement&) = delete;
    ScopedPlacement& operator=(const ScopedPlacement&) = delete;
    ~ScopedPlacement();

    // Throws Unsupported if the kernel refused, or something has moved a thread since.
    void require_held() const;

private:
    std::vector<pid_t> placed_threads() const;

    const Placement& placement_;
    bool every_thread_;
    bool memory_bound_ = false;
    std::map<pid_t, std::vector<int>> former_cpus_;
};

}  // namespace tickproof
