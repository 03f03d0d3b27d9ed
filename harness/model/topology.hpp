#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/names.hpp"

namespace tickproof {

// One hardware thread, as the operating system describes it. A virtual machine may hide or invent siblings.
struct Cpu {
    int id = 0;
    int core = 0;  // unique in the machine
    int socket = 0;
    int node = 0;  // -1 where its node has no memory that the process may use
    int kind = 0;  // on a hybrid CPU, higher is faster
};

// The CPUs that this process may use.
struct Topology {
    std::vector<Cpu> cpus;
    std::int64_t cache_bytes = 0;    // of their last-level caches together
    std::optional<int> device_node;  // the NUMA node nearest the device
    // Those that took the card's interrupts as the run began, the busiest first, whether allowed or not.
    // Empty when that is unknown.
    std::vector<int> interrupt_cpus;
};

// A worker gives up no CPU that would leave it fewer: a waiting thread spins, and so may two of the driver's.
constexpr std::size_t fewest_worker_cpus = 3;

// Whether workers can keep off the CPU that takes most of the card's interrupts.
inline bool avoids_interrupts(const Topology& topology) {
    return !topology.interrupt_cpus.empty() &&
           (topology.cpus.size() > fewest_worker_cpus ||
            std::ranges::count(topology.cpus, topology.interrupt_cpus.front(), &Cpu::id) == 0);
}

enum class Work { compute, memory };
constexpr std::array<std::string_view, 2> spellings(Work /*tag*/) {
    return {"compute", "memory"};
}

// A thread that is kept busy on one CPU for the length of a trial.
struct Neighbour {
    int cpu = 0;
    Work work = Work::compute;
};

// Where a trial runs, and beside what.
struct Placement {
    std::optional<int> cpu;  // of the submitting thread and, on a CPU device, of the driver's threads
    std::optional<int> memory_node;
    std::vector<Neighbour> neighbours;
};

}  // namespace tickproof
