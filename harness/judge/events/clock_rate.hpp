#pragma once

// A device's clock against the host's. Each pair of readings was taken inside a host bracket, so two pairs
// bound the rate from both sides, whatever the load.

#include <cstdint>
#include <optional>
#include <span>

namespace tickproof {

// Two crystals differ by well under this, even while NTP slews one of them.
constexpr double rate_tolerance = 0.001;

struct Bracketed {
    std::uint64_t begin = 0;  // on the device's clock
    std::uint64_t end = 0;
    std::int64_t host_begin_ns = 0;
    std::int64_t host_end_ns = 0;

    double host_ns() const { return static_cast<double>(host_end_ns - host_begin_ns); }
};

// Device units for each host nanosecond.
struct RateBounds {
    double low = 1 - rate_tolerance;
    double high = 1 + rate_tolerance;

    double middle() const { return (low + high) / 2; }
    bool excludes_unity() const { return low > 1 + rate_tolerance || high < 1 - rate_tolerance; }
};

// Readings are in the order they were taken. `slack` is what the clock's tick can add, in its own units.

// From the tightest brackets near the two ends. Empty when those overlap.
std::optional<RateBounds> overall_rate(std::span<const Bracketed> readings, double slack);

// The median bounds over short stretches, which a few jumps do not move. Readings too brief for that give
// a rate only if it explains every one of them.
std::optional<RateBounds> typical_rate(std::span<const Bracketed> readings, double slack);

// How far the clock moved between two readings beyond what the brackets allow: negative when it fell behind.
double jump_between(const Bracketed& earlier, const Bracketed& later, RateBounds rate, double slack);

// The rate of a clock of unknown unit, if one constant rate explains every reading to within the tolerance.
std::optional<RateBounds> steady_rate(std::span<const Bracketed> readings, double slack);

}  // namespace tickproof
