#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tickproof {

constexpr std::int64_t microsecond = 1'000;
constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t kibibyte = 1 << 10;
constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t gibibyte = 1 << 30;

// For sentences: three significant digits at most, and no exponents.
std::string show_number(double value);      // "4.22", "1,250"
std::string show_time(double ns);           // "4.22 µs"
std::string show_bytes(double bytes);       // "64 MiB"
std::string show_percent(double fraction);  // "1.5%"

// Exact: "1 launch", "12,288 launches". The plural defaults to the noun and an s.
std::string show_count(std::int64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace tickproof
