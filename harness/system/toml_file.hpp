#pragma once

#include <toml++/toml.h>

#include <optional>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace tickproof {

// One value of a TOML file. Each accessor throws an Error that names its line.
struct Field {
    const toml::node* node = nullptr;
    std::string key;
    std::string file;
    std::string_view manual;  // the page that lists the keys

    FileLine place() const { return {file, node->source().begin.line}; }
    std::string text() const;

    // The items of an array, or else the value itself.
    std::vector<Field> items(std::size_t most) const;

    // It must be a table with no other keys. `what` is for messages: "a buffer".
    void allow_only(const std::vector<std::string>& keys, const std::string& what) const;
    std::optional<Field> find(const std::string& name) const;
    Field at(const std::string& name) const;
};

// Owns what its fields point to. The parser recurses along dotted keys without a limit of its own, so
// callers keep the text within 32 KiB.
class TomlFile {
public:
    // Throws an Error that names the line, for text that is not TOML.
    TomlFile(std::string_view text, std::string name, const char* manual);

    Field top() const { return {&table_, "", name_, manual_}; }

private:
    std::string name_;
    std::string_view manual_;
    toml::table table_;
};

}  // namespace tickproof
