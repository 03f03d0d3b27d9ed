// Ways of reading a host clock that show its cost, tick, order and rate. Nothing here judges.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tickproof {

struct HostClock {
    std::string name;
    std::int64_t (*read)() = nullptr;  // in ns, but "tsc" in its own counts
    std::optional<std::int64_t> claimed_tick_ns;
};

// monotonic, raw, realtime, cpu_time (of the calling thread) and, on x86-64 and arm64, tsc.
const std::vector<HostClock>& host_clocks();

// Throws Unsupported for one that this machine lacks.
const HostClock& find_host_clock(const std::string& name);

struct ReadBurst {
    std::int64_t elapsed_ns = 0;
    std::int64_t least_step = 0;  // between one reading and the next
};

// Reads the clock back to back.
ReadBurst read_burst(const HostClock& clock, std::int64_t reads);

// Readings at uneven short intervals, so that the only rhythm in them is the clock's own.
std::vector<std::int64_t> read_unevenly(const HostClock& clock, std::size_t reads, std::uint64_t seed);

// A reading between two of the raw clock.
struct BracketedRead {
    std::int64_t before_ns = 0;
    std::int64_t reading = 0;
    std::int64_t after_ns = 0;
};

// The narrowest bracket of a few, since an interrupt can widen any one.
BracketedRead read_bracketed(const HostClock& clock);

// Readings on one CPU, each taken after seeing one that was taken on another.
struct HandOvers {
    int from_cpu = 0;
    int to_cpu = 0;
    std::int64_t count = 0;
    std::int64_t least_step = 0;  // negative proves that the clock disagrees between the two
};

// Hands readings both ways between each CPU and the next in the list, until all pairs are done or the budget
// is spent. Directions with no hand-over are left out.
std::vector<HandOvers> hand_over_along(const HostClock& clock, std::span<const int> cpus,
                                       std::int64_t turns_per_pair, std::int64_t budget_ns);

}  // namespace tickproof
