#include "workloads/user/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string_view>

namespace tickproof::user {
namespace {

class Formula {
public:
    Formula(std::string_view text, std::int64_t size) : rest_(text), size_(size) {}

    std::int64_t whole() {
        const std::int64_t value = sum();
        if (!rest_.empty()) {
            stumble();
        }
        return value;
    }

private:
    bool take(std::string_view token) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    [[noreturn]] void stumble() const {
        throw std::invalid_argument(rest_.empty() ? "ends too soon"
                                                  : fmt::format("makes no sense from \"{}\" on", rest_));
    }

    static void refuse_overflow(bool overflowed) {
        if (overflowed) {
            throw std::invalid_argument("overflows 64 bits");
        }
    }

    std::int64_t sum() {
        for (std::int64_t value = product();;) {
            if (take("+")) {
                refuse_overflow(__builtin_add_overflow(value, product(), &value));
            } else if (take("-")) {
                refuse_overflow(__builtin_sub_overflow(value, product(), &value));
            } else {
                return value;
            }
        }
    }

    std::int64_t product() {
        for (std::int64_t value = term();;) {
            if (take("*")) {
                refuse_overflow(__builtin_mul_overflow(value, term(), &value));
            } else if (take("/")) {
                const std::int64_t divisor = term();
                if (divisor == 0) {
                    throw std::invalid_argument("divides by zero");
                }
                refuse_overflow(divisor == -1 && value == std::numeric_limits<std::int64_t>::min());
                value /= divisor;
            } else {
                return value;
            }
        }
    }

    std::int64_t term() {
        if (take("size")) {
            return size_;
        }
        if (take("(")) {
            const std::int64_t value = sum();
            if (!take(")")) {
                stumble();
            }
            return value;
        }
        std::int64_t value = 0;
        const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        refuse_overflow(failure == std::errc::result_out_of_range);
        if (failure != std::errc()) {
            stumble();
        }
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        return value;
    }

    std::string_view rest_;
    std::int64_t size_;
};

// The value of whole numbers and `size`, joined by + - * / and parentheses. Division rounds as in C.
// Throws std::invalid_argument with a clause on what is wrong.
std::int64_t evaluate(std::string_view formula, std::int64_t size) {
    // This bounds the recursion too.
    constexpr std::size_t longest_formula = 200;
    if (formula.size() > longest_formula) {
        throw std::invalid_argument(fmt::format("is longer than {} characters", longest_formula));
    }
    return Formula(formula, size).whole();
}

}  // namespace

Number read_number(const Field& field, const ElementType& type, std::int64_t size) {
    Number value = 0;
    if (field.node->is_integer()) {
        value = static_cast<Number>(field.node->as_integer()->get());
    } else if (field.node->is_floating_point()) {
        value = field.node->as_floating_point()->get();
    } else if (!field.node->is_string()) {
        throw field.place().mistake(fmt::format("`{}` is neither a number nor a formula", field.key));
    } else {
        try {
            value = static_cast<Number>(evaluate(field.text(), size));
        } catch (const std::invalid_argument& flaw) {
            throw field.place().mistake(fmt::format("the formula of `{}` {}", field.key, flaw.what()),
                                        "A formula has whole numbers, size, + - * / and parentheses.");
        }
    }
    const bool fits = value >= type.lowest && value <= type.highest;
    if (type.whole ? !fits || value != std::trunc(value) : !fits && std::isfinite(value)) {
        throw field.place().mistake(
            fmt::format("`{}` is {}, which no {} holds", field.key, value, type.name));
    }
    return value;
}

std::size_t read_count(const Field& field, std::int64_t size, std::int64_t most) {
    const auto value = static_cast<std::int64_t>(read_number(field, *find_element_type("long"), size));
    if (value < 1 || value > most) {
        throw field.place().mistake(
            fmt::format("`{}` is {}{}", field.key, value,
                        field.node->is_string() ? fmt::format(" at size {}", size) : ""),
            fmt::format("It must be from 1 to {}.", fmt::group_digits(most)));
    }
    return static_cast<std::size_t>(value);
}

}  // namespace tickproof::user
