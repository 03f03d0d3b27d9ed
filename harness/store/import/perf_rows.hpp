#pragma once

// One line of `perf stat` in each of its three styles. Each is empty for a line that is no count.

#include <optional>
#include <string>
#include <string_view>

#include "model/imported.hpp"

namespace tickproof {

std::optional<ImportedCount> perf_text_row(std::string_view line);
std::optional<ImportedCount> perf_separated_row(std::string_view line, std::string_view separator);
std::optional<ImportedCount> perf_json_row(std::string_view line);

// The separator under which the line is a count.
std::optional<std::string> perf_separator(std::string_view line);

// Whether a line that looks like a count lacks perf's fields for a metric, and has a name above each field.
bool is_row_of_own_table(std::string_view line, std::string_view header, std::string_view separator);

// perf writes an interval's end with a point and nine decimals, in every locale.
bool starts_with_perf_time(std::string_view line);

// Whether a line has the fields of a count, though it may be damaged.
bool resembles_perf_row(std::string_view line, std::string_view separator);

}  // namespace tickproof
