#pragma once

// Delimited text as rows of cells, and where in them the header and the data are.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/written_number.hpp"

namespace tickproof {

struct TableRow {
    std::size_t line = 0;
    std::vector<std::string> cells;
};

// Calls `visit` until it returns false, for each row that is neither blank nor a comment. A delimiter of '\n'
// gives one cell a line. Throws Error for an open quote, or a line or row past its limit.
void each_table_row(std::string_view text, char delimiter, const std::string& path,
                    const std::function<bool(TableRow&)>& visit, std::size_t first_line = 1);

// The last comment after # above a line, split like a row. It has no cells if there is none.
TableRow comment_above(std::string_view text, char delimiter, std::size_t line);

// A cell such as "1.5 ms" in its two parts.
struct TimedCell {
    std::string_view number;
    std::optional<double> unit_ns;
};
TimedCell split_unit(std::string_view cell);

// A column's title, such as "Start (µs)" or "start_us", in its two parts.
struct ColumnTitle {
    std::string stem;  // in lower case
    std::optional<double> unit_ns;
};
ColumnTitle split_title(std::string_view title);

// With or without a unit of time, under either decimal mark.
bool is_number_cell(const std::string& cell);

// Whether a cell says that it has no value: empty, "NA", "<not counted>", "failed" and the like.
bool marks_absence(std::string_view cell);
bool marks_failure(std::string_view cell);

// Whether a cell begins with "#DIV/0!" or the like, which is a broken value and no comment.
bool is_formula_error(std::string_view cell);

// Whether a column's true values mark rows that are no samples, as under "failed".
bool is_flag_title(std::string_view title);

// Whether a row begins with "mean", "Total" or the like.
bool has_summary_label(const TableRow& row);

struct TableColumn {
    std::string title;  // empty without a header
    bool numeric = false;
    bool counts_rows = false;  // 1, 2, 3...
    bool cells_have_units = false;
    bool varies = false;
    bool only_rises = false;
};

struct TableLayout {
    char delimiter = '\n';
    std::size_t header_line = 0;  // 0 without a header
    std::size_t first_data_line = 0;
    std::vector<TableColumn> columns;
    std::optional<char> rival_delimiter;  // read as part of each number, though no header says so
};

// From the first rows. Throws Error when they hold no numbers, or read in two ways.
TableLayout find_table_layout(std::string_view text, const std::string& path);

}  // namespace tickproof
