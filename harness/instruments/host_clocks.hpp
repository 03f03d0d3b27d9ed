#pragma once

#include <cstdint>
#include <optional>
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

}  // namespace tickproof
