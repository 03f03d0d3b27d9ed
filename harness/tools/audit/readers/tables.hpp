#pragma once

#include "tools/audit/readers/import.hpp"

namespace tickproof {

constexpr std::size_t most_imported_rows = 10'000'000;

// A series, or event stamps, from delimited text.
ImportedFile read_table(std::string_view text, const std::string& path, const ColumnRoles& columns);

// A series from a JSON array of numbers. Throws json::Malformed for text that is not JSON.
ImportedFile read_number_array(std::string_view text, const std::string& path);

}  // namespace tickproof
