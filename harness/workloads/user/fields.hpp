#pragma once

#include <toml++/toml.h>

#include <string>
#include <vector>

#include "workloads/user/description.hpp"

namespace tickproof::user {

// One value of the workload file. Each accessor throws an Error that names its line.
struct Field {
    const toml::node* node = nullptr;
    std::string key;
    std::string file;

    Place place() const { return {file, node->source().begin.line}; }
    std::string text() const;

    // A number, or a formula of the size, that the type can hold.
    Number number(const ElementType& type, std::int64_t size) const;

    // The same, whole and from 1 to `most`.
    std::size_t count(std::int64_t size, std::int64_t most) const;

    // The items of an array, or else the value itself.
    std::vector<Field> items(std::size_t most) const;

    // It must be a table with no other keys. `what` is for messages: "a buffer".
    void allow_only(const std::vector<std::string>& keys, const std::string& what) const;
    std::optional<Field> find(const std::string& name) const;
    Field at(const std::string& name) const;
};

// A remedy that offers the nearest of the known names.
std::string did_you_mean(const std::string& typed, const std::vector<std::string>& known);

}  // namespace tickproof::user
