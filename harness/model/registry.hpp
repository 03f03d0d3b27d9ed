#pragma once

#include <map>
#include <string>
#include <utility>

namespace tickproof {

// Every Entry that a linked file registered, by its `name`.
template <typename Entry>
std::map<std::string, Entry>& registered() {
    static std::map<std::string, Entry> entries;
    return entries;
}

// A constant of this type adds an entry at start-up, so that no central list names it.
template <typename Entry>
struct Registration {
    explicit Registration(Entry entry) {
        std::string name = entry.name;
        registered<Entry>().emplace(std::move(name), std::move(entry));
    }
};

}  // namespace tickproof
