#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "suite/readings.hpp"

namespace tickproof {

// Where a stall can show, the most specific first.
enum StallPlace : std::size_t { in_kernel, in_call, in_gap };

// One trial, on the host's clock when launches are waited for and on the device's when they are queued.
struct LaunchTrace {
    std::array<std::vector<double>, 3> places;  // empty where the trial cannot tell
    std::vector<double> starts;
    std::vector<double> cycles;  // from each launch to the next
    double least_excess = 0;     // a smaller delay is no stall
};

// `tick` is the event timer's, and empty when events are not to be used.
LaunchTrace trace_of(const Reading& reading, std::optional<double> tick);

}  // namespace tickproof
