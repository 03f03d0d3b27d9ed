#pragma once

#include <json/forwards.h>

#include "tools/audit/readers/import.hpp"

namespace tickproof {

constexpr std::size_t most_imported_rows = 10'000'000;

// A series, or event stamps, from delimited text.
ImportedFile read_table(std::string_view text, const std::string& path, const ColumnRoles& columns);

// A series from a JSON array of numbers, which was parsed from `text`.
ImportedFile read_number_array(const Json::Value& array, std::string_view text, const std::string& path);

}  // namespace tickproof
