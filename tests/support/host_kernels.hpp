// The built-in kernels as host code, for devices that are simulated. Each writes the answer, and returns how
// long the device takes over it.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <string>

#include "workloads/pattern.hpp"

namespace tickproof::simulation {

constexpr std::int64_t step_ns = 16;
constexpr std::int64_t bytes_per_ns = 4;

struct HostLaunch {
    std::array<std::uint64_t, 9> arguments{};  // a buffer is its address
    std::size_t items = 1;
    std::size_t group = 1;
    std::int64_t start_ns = 0;
    bool own_clock = false;

    std::uint32_t* words(std::size_t index) const {
        return std::bit_cast<std::uint32_t*>(arguments.at(index));
    }
    std::uint32_t word(std::size_t index) const { return static_cast<std::uint32_t>(arguments.at(index)); }
};

inline std::int64_t host_chain(const HostLaunch& launch) {
    static std::map<std::array<std::uint32_t, 2>, std::uint32_t> answers;
    const std::uint64_t slot = launch.word(1);
    const auto [known, is_new] = answers.try_emplace({launch.word(2), launch.word(3)}, launch.word(3));
    for (std::uint32_t step = 0; is_new && step < launch.word(2); ++step) {
        known->second = scramble(known->second);
    }
    const std::int64_t work_ns = step_ns * launch.word(2);
    const auto own_clock = [&](std::int64_t time_ns) {
        return launch.own_clock ? static_cast<std::uint64_t>(time_ns) : 0;
    };
    const std::array<std::uint64_t, 3> result{known->second + slot, own_clock(launch.start_ns),
                                              own_clock(launch.start_ns + work_ns)};
    if (launch.word(4) != 0) {
        std::memcpy(launch.words(0) + 6 * slot, result.data(), sizeof result);
    }
    return work_ns;
}

inline std::int64_t host_advance(const HostLaunch& launch) {
    for (std::uint32_t step = 0; step < launch.word(1); ++step) {
        *launch.words(0) = scramble(*launch.words(0) + 1);
    }
    return step_ns * launch.word(1);
}

inline std::int64_t host_gain(const HostLaunch& launch) {
    const std::uint64_t first = launch.arguments[2];
    const std::uint64_t pixels = launch.arguments[3];
    // A repeat would write the same again.
    if (launch.words(1)[first] == poison_word) {
        const auto* input = reinterpret_cast<const std::uint8_t*>(launch.words(0) + first);
        std::transform(input, input + 4 * pixels, reinterpret_cast<std::uint8_t*>(launch.words(1) + first),
                       [&](std::uint8_t channel) { return std::min(channel * launch.word(4) / 256, 255U); });
    }
    return 8 * static_cast<std::int64_t>(pixels) / bytes_per_ns;
}

inline std::int64_t host_write_pattern(const HostLaunch& launch) {
    for (std::size_t index = 0; index < launch.arguments[1]; ++index) {
        launch.words(0)[index] = pattern_word(launch.word(2), index);
    }
    return 4 * static_cast<std::int64_t>(launch.arguments[1]) / bytes_per_ns;
}

inline std::int64_t host_touch_pattern(const HostLaunch& launch) {
    constexpr std::int64_t items_per_ns = 8;
    return static_cast<std::int64_t>(launch.items) / items_per_ns;
}

// A user's kernel. It clears its items, and takes so many nanoseconds unless they were clear.
inline std::int64_t host_drain(const HostLaunch& launch) {
    const std::span pending(launch.words(0), launch.items);
    const bool works = std::ranges::max(pending) > 0;
    std::ranges::fill(pending, 0);
    return works ? launch.word(1) : 0;
}

// Null for a kernel that has no host version.
inline auto find_host_kernel(const std::string& name) -> std::int64_t (*)(const HostLaunch&) {
    return name == "chain"                           ? host_chain
           : name == "advance"                       ? host_advance
           : name == "touch_pattern"                 ? host_touch_pattern
           : name.find("drain") != std::string::npos ? host_drain
           : name == "gain"                          ? host_gain
           : name == "write_pattern"                 ? host_write_pattern
                                                     : nullptr;
}

}  // namespace tickproof::simulation
