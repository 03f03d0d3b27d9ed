#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace tickproof {

enum class DisturbanceKind { cpu_load, cpu_quota, shared_gpu, throttling };

constexpr std::array<std::string_view, 4> spellings(DisturbanceKind /*tag*/) {
    return {"cpu_load", "cpu_quota", "shared_gpu", "throttling"};
}

// Something besides the driver that can have slowed a run.
struct Disturbance {
    DisturbanceKind kind = DisturbanceKind::cpu_load;
    std::string suite;         // the one that it touched, or empty for all
    double most_slowdown = 1;  // the largest ratio that it can explain in a typical time
    bool stalls =
        false;  // it also stops the work for whole time slices, which can multiply a short time by any ratio
    double clock_mhz = 0;  // of a throttled GPU, where it is known
};

using Disturbances = std::vector<Disturbance>;

}  // namespace tickproof
