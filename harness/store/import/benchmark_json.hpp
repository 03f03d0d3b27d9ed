#pragma once

#include <string>
#include <string_view>

#include "model/imported.hpp"

namespace tickproof {

// Whether the text holds the JSON of Google Benchmark or nvbench, whole or broken.
bool is_benchmark_json(std::string_view text);

// Passes over what the program printed around the document. Throws Error with the line and the cause.
ImportedFile read_benchmark_json(std::string_view text, const std::string& path);

}  // namespace tickproof
