#include "workloads/user/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "system/nearest_names.hpp"
#include "workloads/user/formula.hpp"

namespace tickproof::user {

std::string did_you_mean(const std::string& typed, const std::vector<std::string>& known) {
    return fmt::format("The nearest names are: {}.", fmt::join(nearest_names(typed, known), ", "));
}

std::string Field::text() const {
    if (!node->is_string()) {
        throw place().mistake(fmt::format("`{}` is not a string", key), "Put it in quotes.");
    }
    return node->as_string()->get();
}

Number Field::number(const ElementType& type, std::int64_t size) const {
    Number value = 0;
    if (node->is_integer()) {
        value = static_cast<Number>(node->as_integer()->get());
    } else if (node->is_floating_point()) {
        value = node->as_floating_point()->get();
    } else if (!node->is_string()) {
        throw place().mistake(fmt::format("`{}` is neither a number nor a formula", key));
    } else {
        try {
            value = static_cast<Number>(evaluate(text(), size));
        } catch (const std::invalid_argument& flaw) {
            throw place().mistake(fmt::format("the formula of `{}` {}", key, flaw.what()),
                                  "A formula has whole numbers, size, + - * / and parentheses.");
        }
    }
    const bool fits = value >= type.lowest && value <= type.highest;
    if (type.whole ? !fits || value != std::trunc(value) : !fits && std::isfinite(value)) {
        throw place().mistake(fmt::format("`{}` is {}, which no {} holds", key, value, type.name));
    }
    return value;
}

std::size_t Field::count(std::int64_t size, std::int64_t most) const {
    const auto value = static_cast<std::int64_t>(number(*find_element_type("long"), size));
    if (value < 1 || value > most) {
        throw place().mistake(fmt::format("`{}` is {}{}", key, value,
                                          node->is_string() ? fmt::format(" at size {}", size) : ""),
                              fmt::format("It must be from 1 to {}.", fmt::group_digits(most)));
    }
    return static_cast<std::size_t>(value);
}

std::vector<Field> Field::items(std::size_t most) const {
    const toml::array* array = node->as_array();
    if (array == nullptr) {
        return {*this};
    }
    if (array->empty() || array->size() > most) {
        throw place().mistake(fmt::format("`{}` has {} items", key, array->size()),
                              fmt::format("Give from 1 to {}.", most));
    }
    std::vector<Field> fields;
    for (const toml::node& item : *array) {
        fields.push_back({&item, key, file});
    }
    return fields;
}

void Field::allow_only(const std::vector<std::string>& keys, const std::string& what) const {
    if (!node->is_table()) {
        throw place().mistake(fmt::format("`{}` is not a table", key));
    }
    for (const auto& [name, value] : *node->as_table()) {
        if (const std::string typed(name.str()); std::ranges::count(keys, typed) == 0) {
            throw Place{file, name.source().begin.line}.mistake(
                fmt::format("{} has no key `{}`", what, typed), did_you_mean(typed, keys));
        }
    }
}

std::optional<Field> Field::find(const std::string& name) const {
    const toml::node* child = node->is_table() ? node->as_table()->get(name) : nullptr;
    return child == nullptr ? std::nullopt : std::optional(Field{child, name, file});
}

Field Field::at(const std::string& name) const {
    if (std::optional<Field> child = find(name)) {
        return *child;
    }
    throw place().mistake(fmt::format("the key `{}` is missing", name),
                          "docs/your-kernel.md lists the keys.");
}

}  // namespace tickproof::user
