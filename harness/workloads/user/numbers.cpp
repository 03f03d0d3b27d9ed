#include "workloads/user/numbers.hpp"

#include <fmt/format.h>

#include <cmath>

#include "workloads/user/formula.hpp"

namespace tickproof::user {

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
