#pragma once

// The step of the last digit that a table's START and END were written with, kept among the file's facts.

#include <algorithm>
#include <string>
#include <string_view>

#include "model/imported.hpp"

namespace tickproof {

constexpr std::string_view stamp_step_fact = "Step of the stamps' digits, ns";

inline double stamp_step_ns(const ImportedFile& file) {
    const auto fact =
        std::ranges::find_if(file.facts, [](const auto& one) { return one.first == stamp_step_fact; });
    return fact == file.facts.end() ? 1 : std::stod(fact->second);
}

}  // namespace tickproof
