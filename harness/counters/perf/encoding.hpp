#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tickproof {

// One counter of an event, as the kernel is asked for it.
struct Encoding {
    std::uint32_t type = 0;
    std::array<std::uint64_t, 3> config{};
    bool exclude_user = false;
    bool exclude_kernel = false;
    bool has_scopes = true;  // false: the PMU rejects every exclude bit
    std::string pmu;         // counters of one PMU and CPU form a group
    std::optional<int> cpu;  // set when it sees the whole socket or cache of this CPU, not a task
    std::optional<int> socket;
    bool one_core_type = false;
    double scale = 1;
    std::string unit;
};

// An event has a counter for each box, socket and kind of core.
using Encodings = std::vector<Encoding>;

}  // namespace tickproof
