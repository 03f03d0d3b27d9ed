#include "system/written_number.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace tickproof {
namespace {

constexpr std::size_t longest_number = 400;  // the largest double, written out in full

bool is_decimal_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

std::size_t leading_digits(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::find_if_not(text, is_decimal_digit) - text.begin());
}

// The length of the thousands separator that the text begins with, or 0.
std::size_t group_mark_length(std::string_view text, DecimalMark mark) {
    static constexpr std::array<std::string_view, 6> marks{" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
    if (text.starts_with(mark == DecimalMark::point ? ',' : '.')) {
        return 1;
    }
    const auto* found =
        std::ranges::find_if(marks, [&](std::string_view one) { return text.starts_with(one); });
    return found == marks.end() ? 0 : found->size();
}

// Takes the whole part off the text, and gives its digits. What is left of a wrong grouping is no number.
std::string take_whole_part(std::string_view& text, DecimalMark mark) {
    std::string digits(text.substr(0, leading_digits(text)));
    text.remove_prefix(digits.size());
    if (digits.empty() || digits.size() > 3 || digits.front() == '0') {
        return digits;
    }
    for (std::size_t length = group_mark_length(text, mark);
         length > 0 && leading_digits(text.substr(length)) == 3; length = group_mark_length(text, mark)) {
        digits += text.substr(length, 3);
        text.remove_prefix(length + 3);
    }
    return digits;
}

}  // namespace

std::string_view without_blanks(std::string_view text) {
    static constexpr std::array<std::string_view, 6> blanks{" ", "\t", "\r", "\n", "\u00A0", "\u202F"};
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        for (const std::string_view blank : blanks) {
            text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
            text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
        }
    }
    return text;
}

std::string_view take_line(std::string_view& text) {
    const auto* const end =
        std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
    const std::string_view line(text.begin(), end);
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    return line;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lower;
}

std::optional<long double> parse_number(std::string_view text, DecimalMark mark) {
    text = without_blanks(text);
    if (text.size() > longest_number) {
        return std::nullopt;
    }
    constexpr std::string_view minus_sign = "\u2212";
    const bool negative = text.starts_with('-') || text.starts_with(minus_sign);
    if (negative || text.starts_with('+')) {
        text.remove_prefix(text.starts_with(minus_sign) ? minus_sign.size() : 1);
    }
    std::string plain = take_whole_part(text, mark);
    if (text.starts_with(mark == DecimalMark::point ? '.' : ',')) {
        plain += '.';
        text.remove_prefix(1);
    } else if (text.starts_with('.') || (plain.empty() && text.starts_with('-'))) {
        return std::nullopt;
    }
    plain += text;
    long double value = 0;
    const char* const end = plain.data() + plain.size();
    const auto [stop, failure] = std::from_chars(plain.data(), end, value);
    if (failure != std::errc{} || stop != end) {
        return std::nullopt;
    }
    return negative ? -value : value;
}

std::optional<DecimalMark> proven_mark(std::string_view text) {
    if (text.find_first_of(".,") == std::string_view::npos) {
        return std::nullopt;
    }
    const bool with_point = parse_number(text, DecimalMark::point).has_value();
    if (with_point == parse_number(text, DecimalMark::comma).has_value()) {
        return std::nullopt;
    }
    return with_point ? DecimalMark::point : DecimalMark::comma;
}

double last_digit_step(std::string_view number, DecimalMark mark) {
    const std::size_t point = number.find(mark == DecimalMark::point ? '.' : ',');
    const std::size_t decimals =
        point == std::string_view::npos ? 0 : leading_digits(number.substr(point + 1));
    const std::size_t letter = number.find_first_of("eE");
    const long double exponent =
        letter == std::string_view::npos ? 0 : parse_number(number.substr(letter + 1), mark).value_or(0);
    return std::pow(10.0, static_cast<double>(exponent) - static_cast<double>(decimals));
}

std::optional<double> time_unit_ns(std::string_view word) {
    static constexpr std::array<std::pair<std::string_view, double>, 19> units{{
        {"ps", 1e-3},  {"ns", 1},          {"nsec", 1},          {"nanosecond", 1},
        {"nano", 1},   {"us", 1e3},        {"\u00B5s", 1e3},     {"\u03BCs", 1e3},
        {"usec", 1e3}, {"\u00B5sec", 1e3}, {"micro", 1e3},       {"microsecond", 1e3},
        {"ms", 1e6},   {"msec", 1e6},      {"millisecond", 1e6}, {"milli", 1e6},
        {"s", 1e9},    {"sec", 1e9},       {"second", 1e9},
    }};
    std::string lower = lower_case(without_blanks(word));
    if (lower.size() > 3 && lower.ends_with('s')) {
        lower.pop_back();
    }
    const auto* found = std::ranges::find(units, lower, [](const auto& unit) { return unit.first; });
    return found == units.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace tickproof
