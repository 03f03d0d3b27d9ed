#pragma once

#include <string>
#include <string_view>

#include "model/imported.hpp"

namespace tickproof {

// Room for about 150,000 rows. Parsed, JSON takes many times its size.
constexpr std::size_t benchmark_json_limit_bytes = std::size_t{64} << 20;

// Whether the text holds the JSON of Google Benchmark or nvbench, whole or broken.
bool is_benchmark_json(std::string_view text);

// Passes over what the program printed around the document. Throws Error with the line and the cause.
ImportedFile read_benchmark_json(std::string_view text, const std::string& path);

}  // namespace tickproof
