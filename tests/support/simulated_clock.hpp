#pragma once

#include <cmath>
#include <cstdint>

namespace tickproof::simulation {

// A device's clock, read at a time on the host's.
struct SimulatedClock {
    double tick_ns = 32;
    double rate = 1;
    std::uint64_t origin = 1'800'000'000'000'000'000U;  // as large as real stamps, which a double cannot hold

    std::uint64_t at(double host_ns) const {
        return origin + static_cast<std::uint64_t>(std::floor(host_ns * rate / tick_ns) * tick_ns);
    }
};

}  // namespace tickproof::simulation
