#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tickproof {

// An enum that is stored or printed has a `spellings(Enum)` overload, with its words in the order of its
// values.
template <typename Enum>
constexpr std::string_view name_of(Enum value) {
    return spellings(Enum{}).at(static_cast<std::size_t>(value));
}

template <typename Enum>
constexpr std::optional<Enum> named(std::string_view word) {
    const auto words = spellings(Enum{});
    for (std::size_t index = 0; index < words.size(); ++index) {
        if (words[index] == word) {
            return static_cast<Enum>(index);
        }
    }
    return std::nullopt;
}

}  // namespace tickproof
