#pragma once

// The rules that look at one event, or at two. Each gives the evidence when it is broken.

#include <optional>
#include <string>

#include "checks/stamp_faults.hpp"

namespace tickproof {

using Evidence = std::optional<std::string>;

// A counter may start at the first command, so only that command's early stamps can be a true zero.
Evidence absent_stamp(const Stamps& stamps, bool first_of_stream);

struct StepBack {
    std::string evidence;
    bool wrap = false;
};
std::optional<StepBack> stamps_out_of_order(const ObservedEvent& event, const Ticks& ticks);

// Whether a counter that went from `before` to `after`, while at most `host_ns` passed, ran out of bits.
bool looks_like_wrap(std::uint64_t before, std::uint64_t after, double host_ns, const Ticks& ticks);

Evidence outside_device_timer(const ObservedEvent& event, const Ticks& ticks);

// Longer than the host waited, or shorter than the kernel's own clock or the floor.
Evidence impossible_duration(const ObservedEvent& event, const Ticks& ticks);

}  // namespace tickproof
