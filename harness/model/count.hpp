#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tickproof {

// One counter's change over a trial, unscaled.
struct Count {
    std::string event;
    std::optional<std::int64_t> raw;  // empty when it was not measured
    std::int64_t enabled_ns = 0;
    std::int64_t running_ns = 0;  // less than enabled_ns when the counter was multiplexed
    std::string reason;           // why raw is empty
    std::string remedy;
};

}  // namespace tickproof
