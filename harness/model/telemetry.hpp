#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "model/names.hpp"

namespace tickproof {

// Why a GPU runs slower than it could. Idling and clocks that an administrator set are not throttling.
enum class Throttle { power, thermal, other };
constexpr std::array<std::string_view, 3> spellings(Throttle /*tag*/) {
    return {"power", "thermal", "other"};
}

constexpr unsigned throttle_bit(Throttle reason, bool active = true) {
    return active ? 1U << static_cast<unsigned>(reason) : 0;
}

// A GPU's state at one moment. What its driver does not tell is empty.
struct Telemetry {
    std::int64_t time_ns = 0;  // on the samples' host clock
    std::optional<std::int64_t> clock_mhz;
    std::optional<std::int64_t> power_mw;
    std::optional<std::int64_t> energy_mj;  // since some earlier moment
    std::optional<std::int64_t> temperature_mc;
    std::optional<unsigned> throttles;  // a throttle_bit for each active reason
};

}  // namespace tickproof
