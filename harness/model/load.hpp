#pragma once

#include <cstdint>
#include <optional>

namespace tickproof {

// What else the machine did during a trial. Times are summed over the CPUs that the process may use. The
// kernel reports them in steps of 10 ms, so they mean little until added over many trials.
struct Load {
    int cpus = 0;
    std::int64_t wall_ns = 0;
    std::int64_t idle_ns = 0;
    std::int64_t steal_ns = 0;  // given to other virtual machines
    std::int64_t own_ns = 0;    // the worker's threads and children
    std::int64_t involuntary_switches = 0;
    std::optional<int> other_gpu_processes;
    std::int64_t throttled_ns = 0;  // for which a cgroup's CPU quota stopped it

    std::int64_t foreign_ns() const { return cpus * wall_ns - idle_ns - steal_ns - own_ns; }
};

}  // namespace tickproof
