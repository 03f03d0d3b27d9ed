#pragma once

// Numbers as people and their locales write them.

#include <optional>
#include <string>
#include <string_view>

namespace tickproof {

enum class DecimalMark { point, comma };

// "1,234.5", "1.234,5", "1 234,5", "1'234.5", "+1e-3", "NaN", "-inf", with blanks around. Empty unless the
// whole text is one number under this mark. A long double holds every 64-bit integer exactly.
std::optional<long double> parse_number(std::string_view text, DecimalMark mark);

// The only mark under which the text is a number. Empty when it is one under both ("12", "1,234") or neither.
std::optional<DecimalMark> proven_mark(std::string_view text);

// What one step of a number's last digit is worth: 0.01 for "1.50", and 100 for "1.5e3".
double last_digit_step(std::string_view number, DecimalMark mark);

// The nanoseconds in "ns", "us", "µs", "msec", "Seconds" and the like. Empty for any other word.
std::optional<double> time_unit_ns(std::string_view word);

std::string_view take_line(std::string_view& text);      // up to LF, CRLF or CR
std::string_view without_blanks(std::string_view text);  // at either end
std::string lower_case(std::string_view text);           // of ASCII letters

}  // namespace tickproof
