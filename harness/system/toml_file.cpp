#include "system/toml_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/nearest_names.hpp"

namespace tickproof {

TomlFile::TomlFile(std::string_view text, std::string name, const char* manual)
    : name_(std::move(name)), manual_(manual) {
    try {
        table_ = toml::parse(text);
    } catch (const toml::parse_error& flaw) {
        throw FileLine{name_, flaw.source().begin.line}.mistake(
            std::string(flaw.description()), "The file must be TOML, in UTF-8. Text goes in quotes.");
    }
}

std::string Field::text() const {
    if (!node->is_string()) {
        throw place().mistake(fmt::format("`{}` is not a string", key), "Put it in quotes.");
    }
    return node->as_string()->get();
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
        fields.push_back({&item, key, file, manual});
    }
    return fields;
}

void Field::allow_only(const std::vector<std::string>& keys, const std::string& what) const {
    if (!node->is_table()) {
        throw place().mistake(fmt::format("`{}` is not a table", key));
    }
    for (const auto& [name, value] : *node->as_table()) {
        if (const std::string typed(name.str()); std::ranges::count(keys, typed) == 0) {
            throw FileLine{file, name.source().begin.line}.mistake(
                fmt::format("{} has no key `{}`", what, typed), did_you_mean(typed, keys));
        }
    }
}

std::optional<Field> Field::find(const std::string& name) const {
    const toml::node* child = node->is_table() ? node->as_table()->get(name) : nullptr;
    return child == nullptr ? std::nullopt : std::optional(Field{child, name, file, manual});
}

Field Field::at(const std::string& name) const {
    if (std::optional<Field> child = find(name)) {
        return *child;
    }
    throw place().mistake(fmt::format("the key `{}` is missing", name),
                          fmt::format("{} lists the keys.", manual));
}

}  // namespace tickproof
