#pragma once

#include <string>
#include <string_view>

#include "model/imported.hpp"

namespace tickproof {

// Whether the text holds the output of `perf stat`: plain, from -x or from -j.
bool is_perf_stat(std::string_view text);

// Passes over what the measured program printed. Throws Error with the line and the cause.
ImportedFile read_perf_stat(std::string_view text, const std::string& path);

}  // namespace tickproof
