#pragma once

#include <cstdint>
#include <ctime>

namespace tickproof {

// The reference clock: NTP neither steps nor slews it.
inline std::int64_t host_now_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace tickproof
