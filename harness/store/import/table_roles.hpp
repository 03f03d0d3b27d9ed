#pragma once

#include <map>
#include <optional>
#include <string>

#include "store/import/import.hpp"
#include "store/import/table_rows.hpp"

namespace tickproof {

// The first five are in the order of Stamp.
enum class Role { queued, submit, start, end, complete, floor, time, name, unit, status };
constexpr std::array<std::string_view, 10> spellings(Role /*tag*/) {
    return {"queued", "submit", "start", "end", "complete", "floor", "time", "name", "unit", "status"};
}

struct CastColumn {
    std::size_t index = 0;
    std::string title;
    std::optional<double> unit_ns;
};

using Cast = std::map<Role, CastColumn>;

// Which column plays each role: those that were named, then those whose titles say so. It has `time`, or else
// both `start` and `end`. Throws Error, with a list of the columns, when that is not clear.
Cast cast_columns(const TableLayout& layout, const ColumnRoles& named_columns, const std::string& path);

}  // namespace tickproof
