#pragma once

#include <fmt/chrono.h>

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>

namespace tickproof {

// The reference clock: NTP neither steps nor slews it.
inline std::int64_t host_now_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

// "2027-03-31T02:00:00Z"
inline std::string utc_text(std::time_t time) {
    return fmt::format("{:%FT%TZ}", fmt::gmtime(time));
}

// Nothing for other text.
inline std::optional<std::time_t> parse_utc(const std::string& text) {
    std::tm utc{};
    return strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &utc) == nullptr ? std::nullopt
                                                                        : std::optional(timegm(&utc));
}

}  // namespace tickproof
