#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tickproof {

// A kind of core on which an event is not counted. Only its running time is read, which tells the time that
// the task spent there from multiplexing.
struct OtherCores {
    bool asked = false;         // the name covers every core, so work there leaves the count incomplete
    std::string counting_cpus;  // where the event is counted, as taskset takes them
};

// One counter of an event, as the kernel is asked for it.
struct Encoding {
    std::uint32_t type = 0;
    std::array<std::uint64_t, 4> config{};
    bool exclude_user = false;
    bool exclude_kernel = false;
    bool has_scopes = true;  // false: the PMU rejects every exclude bit
    std::string pmu;         // counters of one PMU and CPU form a group
    std::optional<int> cpu;  // set when it sees the whole socket or cache of this CPU, not a task
    std::optional<int> socket;
    bool one_core_type = false;
    double scale = 1;
    std::string unit;
    bool snapshot = false;
    std::optional<std::uint64_t> listed_config;  // of a generic event, as its kind of core lists it in sysfs
    std::optional<OtherCores> other_cores;
};

// A generic event names its PMU in the upper half of the config.
constexpr unsigned pmu_type_shift = 32;

// An event has a counter for each box, socket and kind of core.
using Encodings = std::vector<Encoding>;

}  // namespace tickproof
