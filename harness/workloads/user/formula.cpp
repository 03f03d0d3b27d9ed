#include "workloads/user/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace tickproof::user {
namespace {

// Numbers and axes, joined by + - * / // and parentheses. Throws std::invalid_argument with a clause on what
// is wrong.
class Formula {
public:
    Formula(std::string_view text, const Point& point, bool whole)
        : rest_(text), point_(point), whole_(whole) {
        // This bounds the recursion too.
        constexpr std::size_t longest = 200;
        if (text.size() > longest) {
            throw std::invalid_argument(fmt::format("is longer than {} characters", longest));
        }
    }

    Number value() {
        const Number result = sum();
        if (!rest_.empty()) {
            stumble();
        }
        return result;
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

    Number checked(Number value) const {
        if (whole_ && std::abs(value) >= 0x1p64L) {
            throw std::invalid_argument("overflows 64 bits");
        }
        return value;
    }

    Number sum() {
        for (Number value = product();;) {
            if (take("+")) {
                value = checked(value + product());
            } else if (take("-")) {
                value = checked(value - product());
            } else {
                return value;
            }
        }
    }

    Number product() {
        for (Number value = term();;) {
            if (take("*")) {
                value = checked(value * term());
            } else if (take("/")) {
                const bool rounds = take("/") || whole_;
                const Number divisor = term();
                if (divisor == 0) {
                    throw std::invalid_argument("divides by zero");
                }
                value = (value - (rounds ? std::fmod(value, divisor) : 0)) / divisor;
            } else {
                return value;
            }
        }
    }

    Number term() {
        if (take("-")) {
            return -term();
        }
        if (take("(")) {
            const Number value = sum();
            if (!take(")")) {
                stumble();
            }
            return value;
        }
        if (!rest_.empty() &&
            (std::isalpha(static_cast<unsigned char>(rest_.front())) != 0 || rest_.front() == '_')) {
            return axis();
        }
        const std::optional<Number> number = take_number(rest_);
        if (!number) {
            stumble();
        }
        return checked(*number);
    }

    Number axis() {
        const auto* const end = std::ranges::find_if(
            rest_, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
        const std::string_view name(rest_.begin(), end);
        rest_.remove_prefix(name.size());
        const std::optional<std::string> value = point_.value_of(name);
        if (!value) {
            throw std::invalid_argument(fmt::format("has `{}`, which is no axis", name));
        }
        std::string_view digits = *value;
        const std::optional<Number> number = take_number(digits);
        if (!number || !digits.empty()) {
            throw std::invalid_argument(fmt::format("has `{}`, whose value {} is no number", name, *value));
        }
        return *number;
    }

    static std::optional<Number> take_number(std::string_view& text) {
        Number value = 0;
        const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
        text.remove_prefix(failure == std::errc() ? static_cast<std::size_t>(end - text.begin()) : 0);
        return failure == std::errc() ? std::optional(value) : std::nullopt;
    }

    std::string_view rest_;
    const Point& point_;
    bool whole_;
};

std::string where(const Field& field, const Point& point) {
    return field.node->is_string() && !point.axes.empty() ? " " + point.place() : "";
}

}  // namespace

Number read_number(const Field& field, const ElementType& type, const Point& point) {
    Number value = 0;
    if (field.node->is_integer()) {
        value = static_cast<Number>(field.node->as_integer()->get());
    } else if (field.node->is_floating_point()) {
        value = field.node->as_floating_point()->get();
    } else if (!field.node->is_string()) {
        throw field.place().mistake(fmt::format("`{}` is neither a number nor a formula", field.key));
    } else {
        try {
            value = Formula(field.text(), point, type.whole).value();
        } catch (const std::invalid_argument& flaw) {
            throw field.place().mistake(
                fmt::format("the formula of `{}` {}", field.key, flaw.what()),
                point.axes.empty() ? "The file has no `sizes` and no [axes], so a formula has only numbers."
                                   : fmt::format("A formula has numbers, {}, + - * / and parentheses.",
                                                 fmt::join(point.axes, ", ")));
        }
    }
    const bool fits = value >= type.lowest && value <= type.highest;
    if (type.whole ? !fits || value != std::trunc(value) : !fits && std::isfinite(value)) {
        throw field.place().mistake(
            fmt::format("`{}` is {}{}, which no {} holds", field.key, value, where(field, point), type.name));
    }
    return value;
}

std::size_t read_count(const Field& field, const Point& point, std::int64_t most) {
    const auto value = static_cast<std::int64_t>(read_number(field, *find_element_type("long"), point));
    if (value < 1 || value > most) {
        throw field.place().mistake(fmt::format("`{}` is {}{}", field.key, value, where(field, point)),
                                    fmt::format("It must be from 1 to {}.", fmt::group_digits(most)));
    }
    return static_cast<std::size_t>(value);
}

}  // namespace tickproof::user
