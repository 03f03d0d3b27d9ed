#include <algorithm>
#include <span>

#include "store/import/table_rows.hpp"
#include "system/file_line.hpp"

namespace tickproof {
namespace {

constexpr std::size_t rows_for_layout = 200;
constexpr std::size_t most_title_rows = 10;  // above a header, when they hold numbers themselves

using FirstRows = std::vector<TableRow>;

bool is_number_cell(const std::string& cell) {
    const std::string_view number = split_unit(cell).number;
    return parse_number(number, DecimalMark::point) || parse_number(number, DecimalMark::comma);
}

bool holds_number(const TableRow& row) {
    return std::ranges::any_of(row.cells, is_number_cell);
}

FirstRows first_rows(std::string_view text, char delimiter, const std::string& path) {
    FirstRows rows;
    try {
        each_table_row(text, delimiter, path, [&](const TableRow& row) {
            rows.push_back(row);
            return rows.size() < rows_for_layout;
        });
    } catch (const Error&) {
        // A wrong delimiter leaves quotes open. Under the right one, reading the table meets the error again.
        if (rows.empty() && delimiter == ',') {
            throw;
        }
    }
    return rows;
}

// The later half of the rows with numbers, which is clear of any titles.
FirstRows body_of(FirstRows rows) {
    std::erase_if(rows, [](const TableRow& row) { return !holds_number(row); });
    rows.erase(rows.begin(), rows.begin() + std::ssize(rows) / 2);
    return rows;
}

bool counts_rows(const FirstRows& body, std::size_t column) {
    constexpr std::size_t fewest_to_tell = 3;
    const auto number = [&](const TableRow& row) {
        return column < row.cells.size() ? parse_number(row.cells[column], DecimalMark::point) : std::nullopt;
    };
    const auto breaks = [&](const TableRow& row, const TableRow& next) {
        return !number(row) || number(next) != *number(row) + 1;
    };
    return body.size() >= fewest_to_tell && std::ranges::adjacent_find(body, breaks) == body.end();
}

std::vector<TableColumn> columns_of(const FirstRows& body) {
    std::vector<std::size_t> widths;
    for (const TableRow& row : body) {
        widths.push_back(row.cells.size());
    }
    std::ranges::sort(widths);
    std::vector<TableColumn> columns(widths.empty() ? 0 : widths[widths.size() / 2]);
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const auto numbers = std::ranges::count_if(body, [&](const TableRow& row) {
            return index < row.cells.size() && is_number_cell(row.cells[index]);
        });
        columns[index] = {.numeric = 2 * numbers >= std::ssize(body),
                          .counts_rows = counts_rows(body, index)};
    }
    return columns;
}

template <typename Test>
bool in_numeric_columns(const TableRow& row, const std::vector<TableColumn>& columns, Test test) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].numeric &&
            (index >= row.cells.size() || !test(row.cells[index], columns[index]))) {
            return false;
        }
    }
    return true;
}

bool begins_as_number(const std::string& cell) {
    return is_number_cell(cell) || (!cell.empty() && cell.front() >= '0' && cell.front() <= '9');
}

bool is_units_row(const TableRow& row) {
    return std::ranges::all_of(row.cells, [](const std::string& cell) {
        const ColumnTitle title = split_title(cell);
        return cell.empty() || cell == "-" || (title.unit_ns && title.stem.empty());
    });
}

// The last row of words before the first row of numbers. A title such as "Runs;100" looks like data, so a
// header that names a unit of time counts a little later too.
const TableRow* header_of(const FirstRows& rows, const std::vector<TableColumn>& columns) {
    const auto word = [](const std::string& cell, const TableColumn& column) {
        return cell.empty() ? column.counts_rows : !begins_as_number(cell) && !marks_absence(cell);
    };
    const auto number = [](const std::string& cell, const TableColumn&) { return is_number_cell(cell); };
    const auto names_unit = [](const TableRow& row) {
        return std::ranges::any_of(row.cells,
                                   [](const auto& cell) { return split_title(cell).unit_ns.has_value(); });
    };
    const TableRow* header = nullptr;
    bool in_data = false;
    for (std::size_t index = 0; index < rows.size() && !(in_data && index > most_title_rows); ++index) {
        const TableRow& row = rows[index];
        in_data = in_data || in_numeric_columns(row, columns, number);
        if (header != nullptr && is_units_row(row)) {
            continue;
        }
        const bool late_header =
            columns.size() > 1 && names_unit(row) && (header == nullptr || !names_unit(*header));
        if ((!in_data || late_header) && in_numeric_columns(row, columns, word) && !holds_number(row)) {
            header = &row;
        }
    }
    return header;
}

// A row such as "-,us,us" under the header.
void take_units_row(const TableRow& row, TableLayout& layout) {
    if (!is_units_row(row)) {
        return;
    }
    layout.first_data_line = row.line + 1;
    for (std::size_t index = 0; index < std::min(layout.columns.size(), row.cells.size()); ++index) {
        std::string& title = layout.columns[index].title;
        if (const ColumnTitle unit = split_title(row.cells[index]);
            unit.unit_ns && !split_title(title).unit_ns) {
            title += " " + row.cells[index];
        }
    }
}

TableLayout layout_with(std::string_view text, char delimiter, const std::string& path) {
    const FirstRows rows = first_rows(text, delimiter, path);
    TableLayout layout{.delimiter = delimiter, .columns = columns_of(body_of(rows))};
    if (const TableRow* header = header_of(rows, layout.columns)) {
        layout.header_line = header->line;
        layout.first_data_line = header->line + 1;
        if (!layout.columns.empty()) {
            layout.columns.resize(std::max(layout.columns.size(), header->cells.size()));
        }
        for (std::size_t index = 0; index < std::min(layout.columns.size(), header->cells.size()); ++index) {
            layout.columns[index].title = header->cells[index];
        }
        if (header != &rows.back()) {
            take_units_row(*std::next(header), layout);
        }
        return layout;
    }
    const auto first = std::ranges::find_if(rows, [&](const TableRow& row) {
        return row.cells.size() >= layout.columns.size() &&
               std::ranges::any_of(row.cells, [](const auto& cell) {
                   return begins_as_number(cell) || (!cell.empty() && marks_absence(cell));
               });
    });
    layout.first_data_line = first == rows.end() ? 0 : first->line;
    return layout;
}

bool has_titles(const TableLayout& layout) {
    return std::ranges::count_if(
               layout.columns,
               [](const TableColumn& column) { return !column.title.empty() || column.counts_rows; }) > 1 &&
           layout.header_line > 0;
}

}  // namespace

TableLayout find_table_layout(std::string_view text, const std::string& path) {
    for (const char delimiter : {'\t', ';', '|'}) {
        if (TableLayout layout = layout_with(text, delimiter, path); layout.columns.size() > 1) {
            return layout;
        }
    }
    // A comma or a space may be part of a number.
    TableLayout single = layout_with(text, '\n', path);
    TableLayout commas = layout_with(text, ',', path);
    const bool whole_lines =
        2 * body_of(first_rows(text, '\n', path)).size() > body_of(first_rows(text, ',', path)).size();
    if (commas.columns.size() > 1 && (!whole_lines || has_titles(commas))) {
        return commas;
    }
    if (commas.columns.size() > 1 && commas.columns.front().counts_rows) {
        throw FileLine{path, commas.first_data_line}.mistake(
            "the comma may follow a row's number, or be a decimal comma",
            "Add a header, such as run,time_us.");
    }
    if (!single.columns.empty()) {
        return single;
    }
    TableLayout spaces = layout_with(text, ' ', path);
    if (spaces.columns.empty() || !std::ranges::any_of(spaces.columns, &TableColumn::numeric)) {
        throw FileLine{path, 1}.mistake("the file holds no timings",
                                        "Give a series of numbers, a CSV of stamps, or the output of Google "
                                        "Benchmark, nvbench or perf stat.");
    }
    return spaces;
}

}  // namespace tickproof
