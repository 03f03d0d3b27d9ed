#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <string_view>

#include "stats/random.hpp"

namespace tickproof {

// Damages a file as editors, locales and full disks do. Most changes keep its shape, so that the judges see
// odd values too and not only the readers.
class Mutator {
public:
    explicit Mutator(std::uint64_t seed) : random_(seed) {}

    std::size_t below(std::size_t limit) { return limit == 0 ? 0 : random_() % limit; }

    // `other` is another file, from which a line may stray in.
    std::string mutated(std::string text, std::string_view other) {
        for (std::size_t changes = 1 + below(1 + below(6)); changes > 0; --changes) {
            change(text, other);
        }
        return text;
    }

    // For a binary file: an odd integer in one field of a record, and perhaps of every so many after it.
    std::string mutated_records(std::string bytes, std::size_t record_bytes) {
        static constexpr std::array<std::uint64_t, 8> integers{0,         1,         4,           0xFFFF,
                                                               INT32_MAX, INT64_MAX, 1ULL << 63U, UINT64_MAX};
        for (std::size_t changes = 1 + below(4); changes > 0; --changes) {
            const std::size_t width = std::size_t{1} << std::min<std::size_t>(below(6), 3);
            const std::uint64_t value =
                below(3) == 0 ? random_() >> below(64) : integers.at(below(integers.size()));
            const std::size_t stride = below(2) == 0 ? bytes.size() : record_bytes * (1 + below(6));
            for (std::size_t place = below(bytes.size() / width) * width; place < bytes.size();
                 place += stride) {
                std::memcpy(&bytes[place], &value, width);
            }
        }
        return below(20) == 0 ? bytes.substr(0, below(bytes.size())) : bytes;
    }

private:
    struct Stretch {
        std::size_t from = 0;
        std::size_t size = 0;
    };

    template <typename Choices>
    std::string_view one_of(const Choices& choices) {
        return choices.at(below(choices.size()));
    }

    std::string_view odd_number() {
        static constexpr std::array numbers{"0",
                                            "-0",
                                            "1",
                                            "-1",
                                            "2",
                                            "0.5",
                                            "100",
                                            "1e-320",
                                            "1e-300",
                                            "1e-9",
                                            "1e18",
                                            "1e154",
                                            "1e300",
                                            "1.7e308",
                                            "-1.7e308",
                                            "1e999",
                                            "1e5000",
                                            "NaN",
                                            "Infinity",
                                            "-Infinity",
                                            "1,5",
                                            "1.234,5",
                                            "2147483648",
                                            "4294967296",
                                            "9223372036854775807",
                                            "-9223372036854775808",
                                            "18446744073709551615",
                                            "18446744073709551616",
                                            ""};
        return one_of(numbers);
    }

    std::string_view odd_word() {
        static constexpr std::array words{"\n",       "\r\n",
                                          "\r",       ",",
                                          ";",        "\t",
                                          " ",        "\"",
                                          "\\",       "#",
                                          "%",        "(",
                                          ")",        "[",
                                          "]",        "{",
                                          "}",        ":",
                                          "=",        "/",
                                          "{}",       "[]",
                                          "\"\"",     "null",
                                          "true",     "\xEF\xBB\xBF",
                                          "\xFF",     "\xC2",
                                          "\xC2\xA0", "µs",
                                          "\\ud800",  "\\u0000",
                                          "+-",       "<not counted>",
                                          "start",    "end_s",
                                          "floor",    "time",
                                          "name",     "CPU0",
                                          "S0",       "_mean"};
        return one_of(words);
    }

    // The run of such letters at or after a place.
    static Stretch run_at(std::string_view text, std::size_t place, std::string_view letters) {
        const std::size_t inside = std::min(text.find_first_of(letters, place), text.size());
        const std::size_t from = inside == text.size() ? inside : text.find_last_not_of(letters, inside) + 1;
        return {from, std::min(text.find_first_not_of(letters, inside), text.size()) - from};
    }

    Stretch any_line(std::string_view text) {
        const std::size_t from = text.rfind('\n', below(text.size())) + 1;
        return {from, std::min(text.find('\n', from), text.size() - 1) + 1 - from};
    }

    // One value in the same place of many lines, as a broken timer would give.
    void flood(std::string& text) {
        const std::string_view value = odd_number();
        const std::size_t column = below(1 + below(80));
        const std::size_t one_in = 1 + below(3);
        for (std::size_t line = text.find('\n', below(1 + below(text.size()))); line < text.size();
             line = text.find('\n', line + 1)) {
            const Stretch number = run_at(text, line + 1 + column, digits);
            if (number.from < text.find('\n', line + 1) && below(one_in) == 0) {
                text.replace(number.from, number.size, value);
            }
        }
    }

    void change(std::string& text, std::string_view other) {
        const std::size_t place = below(text.size());
        const Stretch line = any_line(text);
        const auto replace = [&text](Stretch part, std::string_view by) {
            text.replace(part.from, part.size, by);
        };
        switch (below(14)) {
            case 0:
                return replace({place, 1}, std::string(1, static_cast<char>(below(256))));
            case 1:
                return replace({place, below(1 + below(40))}, "");
            case 2:
                return replace({place, below(2)}, odd_word());
            case 3:
                return replace(run_at(text, place, "abcdefghijklmnopqrstuvwxyz_-"), odd_word());
            case 4:
                return replace({place, text.size()}, "");
            case 5:
                return replace(line, "");
            case 6:
                return replace({any_line(text).from, 0}, text.substr(line.from, line.size));
            case 7:
                return replace({line.from, 0}, repeated(text.substr(line.from, line.size)));
            case 8: {
                const Stretch stray = any_line(other);
                return replace({line.from, 0}, other.substr(stray.from, stray.size));
            }
            case 9:
                return replace({place, 0}, repeated(odd_word()));
            case 10:
                return flood(text);
            default:
                return replace(run_at(text, place, digits), odd_number());
        }
    }

    std::string repeated(std::string_view piece) {
        constexpr std::size_t most_bytes = 4000;
        std::string text;
        for (std::size_t copies = below(1 + below(300)); copies > 0 && text.size() < most_bytes; --copies) {
            text += piece;
        }
        return text;
    }

    static constexpr std::string_view digits = "0123456789.";
    Random random_;
};

}  // namespace tickproof
