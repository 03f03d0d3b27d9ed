#pragma once

// Which rows of a table hold data, and which decimal mark they use.

#include "store/import/table_roles.hpp"

namespace tickproof {

// Calls `visit` with each row of data until it returns false. Rows that repeat the header, as in joined
// files, are passed over, and so are summaries such as a closing total.
void each_data_row(std::string_view text, const TableLayout& layout, const Cast& cast,
                   const std::string& path, const std::function<bool(const TableRow&)>& visit);

// One mark holds for the whole file, and the first number that can have only one decides. Throws Error when
// the numbers read in two ways.
DecimalMark table_mark(std::string_view text, const TableLayout& layout, const Cast& cast,
                       const std::string& path);

}  // namespace tickproof
