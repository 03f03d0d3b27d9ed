#include "system/affinity.hpp"

#include <fmt/format.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bitset>

#include "model/error.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// The most that Linux can be built for; one cpu_set_t is too small for such a kernel.
constexpr int most_cpus = 8192;
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

}  // namespace

bool confine_to(const std::vector<int>& cpus, pid_t thread) {
    CpuMask mask{};
    for (const int cpu : cpus) {
        CPU_SET_S(cpu, sizeof mask, mask.data());
    }
    return sched_setaffinity(thread, sizeof mask, mask.data()) == 0;
}

std::vector<pid_t> own_threads(const std::filesystem::path& root) {
    std::vector<pid_t> threads;
    for (const std::filesystem::path& task : sysfs::entries(root / "proc/self/task")) {
        threads.push_back(std::stoi(task.filename()));
    }
    return threads.empty() ? std::vector{gettid()} : threads;
}

std::vector<int> allowed_cpus(pid_t thread) {
    CpuMask mask{};
    sched_getaffinity(thread, sizeof mask, mask.data());
    const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
    std::vector<int> cpus;
    for (int cpu = 0; cpus.size() < count; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) {
            cpus.push_back(cpu);
        }
    }
    return cpus;
}

CpuPin::CpuPin(int cpu) : former_(allowed_cpus()), held_(confine_to({cpu}) && sched_getcpu() == cpu) {}

CpuPin::~CpuPin() {
    confine_to(former_);
}

namespace {

constexpr std::size_t most_nodes = 1024;

bool bind_memory(int node) {
    std::bitset<most_nodes> nodes;
    nodes.set(static_cast<std::size_t>(node));
    return syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, most_nodes) == 0;
}

}  // namespace

void require_placed(std::span<const std::byte> memory, const Placement& placement) {
    // The least that a huge page can be, so that none is passed over.
    constexpr std::size_t stride = 2 << 20;
    // The first page may be shared with older data.
    for (std::size_t at = stride / 2; placement.memory_node && at < memory.size(); at += stride) {
        int node = -1;
        syscall(SYS_get_mempolicy, &node, nullptr, 0, &memory[at], MPOL_F_NODE | MPOL_F_ADDR);
        if (node != *placement.memory_node) {
            throw Unsupported(fmt::format("the memory did not lie on node {}", *placement.memory_node));
        }
    }
}

ScopedPlacement::ScopedPlacement(const Placement& placement, bool every_thread)
    : placement_(placement), every_thread_(every_thread) {
    if (placement.cpu) {
        for (const pid_t thread : own_threads()) {
            former_cpus_[thread] = allowed_cpus(thread);
        }
        for (const pid_t thread : placed_threads()) {
            confine_to({*placement.cpu}, thread);
        }
    }
    memory_bound_ = placement.memory_node && bind_memory(*placement.memory_node);
}

ScopedPlacement::~ScopedPlacement() {
    if (placement_.cpu) {
        // A thread that started meanwhile inherited the pin, and is freed like its parent.
        for (const pid_t thread : own_threads()) {
            confine_to(former_cpus_[former_cpus_.contains(thread) ? thread : gettid()], thread);
        }
    }
    if (memory_bound_) {
        syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
    }
}

std::vector<pid_t> ScopedPlacement::placed_threads() const {
    return every_thread_ ? own_threads() : std::vector{gettid()};
}

void ScopedPlacement::require_held() const {
    if (placement_.memory_node && !memory_bound_) {
        throw Unsupported(
            fmt::format("the kernel would not bind memory to node {}", *placement_.memory_node));
    }
    if (!placement_.cpu) {
        return;
    }
    for (const pid_t thread : placed_threads()) {
        const std::vector<int> cpus = allowed_cpus(thread);
        // No CPUs at all is a thread that has just ended.
        if ((!cpus.empty() && cpus != std::vector{*placement_.cpu}) || sched_getcpu() != *placement_.cpu) {
            throw Unsupported(fmt::format("the placement on CPU {} did not hold", *placement_.cpu));
        }
    }
}

}  // namespace tickproof
