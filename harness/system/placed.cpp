#include "system/placed.hpp"

#include <fmt/format.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bitset>

#include "model/error.hpp"
#include "system/affinity.hpp"

namespace tickproof {
namespace {

constexpr std::size_t most_nodes = 1024;

bool bind_memory(int node) {
    std::bitset<most_nodes> nodes;
    nodes.set(static_cast<std::size_t>(node));
    return syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, most_nodes) == 0;
}

}  // namespace

Placed::Placed(const Placement& placement, bool every_thread)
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

Placed::~Placed() {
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

std::vector<pid_t> Placed::placed_threads() const {
    return every_thread_ ? own_threads() : std::vector{gettid()};
}

void Placed::require_held() const {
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
