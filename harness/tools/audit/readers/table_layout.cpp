#include <algorithm>
#include <span>

#include "system/files.hpp"
#include "tools/audit/readers/import.hpp"
#include "tools/audit/readers/table_rows.hpp"

namespace tickproof {
namespace {

constexpr std::size_t rows_for_layout = 200;
constexpr std::size_t most_title_rows = 10;  // above a header, when they hold numbers themselves

using FirstRows = std::vector<TableRow>;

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

// What a column gains from each row to the next, if that is always the same.
std::optional<long double> even_step(const FirstRows& rows, std::size_t column) {
    constexpr std::size_t fewest_to_tell = 3;
    std::vector<long double> numbers;
    numbers.reserve(rows.size());
    for (const TableRow& row : rows) {
        if (const auto number = column < row.cells.size()
                                    ? parse_number(row.cells[column], DecimalMark::point)
                                    : std::nullopt) {
            numbers.push_back(*number);
        } else if (!has_summary_label(row)) {
            return std::nullopt;
        }
    }
    if (numbers.size() < fewest_to_tell) {
        return std::nullopt;
    }
    const long double step = numbers[1] - numbers[0];
    const auto breaks = [&](long double number, long double next) { return next != number + step; };
    return std::ranges::adjacent_find(numbers, breaks) == numbers.end() ? std::optional(step) : std::nullopt;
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
                          .counts_rows = even_step(body, index) == 1};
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
    return is_number_cell(cell) || is_formula_error(cell) ||
           (!cell.empty() && cell.front() >= '0' && cell.front() <= '9');
}

bool is_bare_unit(const std::string& cell) {
    const ColumnTitle title = split_title(cell);
    return title.unit_ns && title.stem.empty();
}

bool is_units_row(const TableRow& row) {
    return std::ranges::all_of(
        row.cells, [](const std::string& cell) { return cell.empty() || cell == "-" || is_bare_unit(cell); });
}

bool names_unit(const TableRow& row) {
    return std::ranges::any_of(row.cells,
                               [](const auto& cell) { return split_title(cell).unit_ns.has_value(); });
}

// A word such as "failed" is a title only beside a title that no row of data would hold.
bool could_be_header(const TableRow& row, const std::vector<TableColumn>& columns) {
    const auto word = [](const std::string& cell, const TableColumn& column) {
        return cell.empty() ? column.counts_rows
                            : !begins_as_number(cell) && (!marks_absence(cell) || split_title(cell).unit_ns);
    };
    const auto no_word = [&](const std::string& cell, const TableColumn& column) {
        return !word(cell, column);
    };
    const auto word_or_mark = [&](const std::string& cell, const TableColumn& column) {
        return word(cell, column) || is_flag_title(cell) || marks_failure(cell);
    };
    return !holds_number(row) &&
           (in_numeric_columns(row, columns, word) ||
            (in_numeric_columns(row, columns, word_or_mark) && !in_numeric_columns(row, columns, no_word)));
}

// Whether a word of the row comes again in the data, as in "copy,oops,ms": a broken row, and no header.
bool shares_words_with_data(const TableRow& row, const FirstRows& rows) {
    for (const TableRow& data : rows) {
        for (std::size_t index = 0; index < std::min(row.cells.size(), data.cells.size()); ++index) {
            if (!row.cells[index].empty() && row.cells[index] == data.cells[index] && holds_number(data)) {
                return true;
            }
        }
    }
    return false;
}

// The last row of words before the first row of numbers. A title such as "Runs;100" looks like data, so a
// header that names a unit of time counts a little later too.
const TableRow* header_of(const FirstRows& rows, const std::vector<TableColumn>& columns) {
    const auto number = [](const std::string& cell, const TableColumn&) { return is_number_cell(cell); };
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
        if ((!in_data || late_header) && could_be_header(row, columns) &&
            (header == nullptr || !shares_words_with_data(row, rows))) {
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

// NumPy writes its header as a comment. Prose, such as "slept for 5 s", must not pass for one.
void take_comment_header(const TableRow& comment, TableLayout& layout) {
    const bool several = comment.cells.size() > 1;
    const auto prose = [&](const std::string& cell) {
        const std::size_t digit = cell.find_first_of("0123456789");
        return digit == 0 || (digit != std::string::npos && cell.find_first_of(" =:") < digit) ||
               (several && is_bare_unit(cell));
    };
    if (comment.cells.size() != layout.columns.size() || std::ranges::any_of(comment.cells, prose) ||
        !(names_unit(comment) || (several && layout.delimiter != ' '))) {
        return;
    }
    layout.header_line = comment.line;
    for (std::size_t index = 0; index < comment.cells.size(); ++index) {
        layout.columns[index].title = comment.cells[index];
    }
}

// What the first rows of data show of a column's numbers.
void describe_numbers(TableColumn& column, std::size_t index, const FirstRows& rows,
                      std::size_t first_data_line) {
    // Independent timings rise this often in a row once in 40,000 files.
    constexpr std::size_t fewest_rises = 7;
    std::vector<TimedCell> cells;
    std::optional<DecimalMark> mark;
    for (const TableRow& row : rows) {
        if (row.line >= first_data_line && index < row.cells.size() && !has_summary_label(row)) {
            cells.push_back(split_unit(row.cells[index]));
            mark = mark ? mark : proven_mark(cells.back().number);
        }
    }
    std::optional<long double> last;
    std::size_t rises = 0;
    std::size_t falls = 0;
    for (const TimedCell& cell : cells) {
        if (const auto number = parse_number(cell.number, mark.value_or(DecimalMark::point))) {
            const long double value = *number * cell.unit_ns.value_or(1);
            rises += value > last.value_or(value) ? 1 : 0;
            falls += value < last.value_or(value) ? 1 : 0;
            last = value;
            column.cells_have_units = column.cells_have_units || cell.unit_ns;
        }
    }
    column.varies = rises + falls > 0;
    column.only_rises = falls == 0 && rises >= fewest_rises;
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
    take_comment_header(comment_above(text, delimiter, layout.first_data_line), layout);
    return layout;
}

bool has_titles(const TableLayout& layout) {
    return std::ranges::count_if(
               layout.columns,
               [](const TableColumn& column) { return !column.title.empty() || column.counts_rows; }) > 1 &&
           layout.header_line > 0;
}

// Whether "1024,99" and "1024,101" may be a size and a timing, or "1,101" and "3,99" a run and a timing.
bool looks_like_pairs(FirstRows rows) {
    std::erase_if(rows, [](const TableRow& row) { return row.cells.size() < 2 || !holds_number(row); });
    const std::optional<long double> step = even_step(rows, 0);
    return step && (*step != 0 || std::ranges::any_of(rows, [&](const TableRow& row) {
               return row.cells[1].size() != rows.front().cells[1].size();
           }));
}

// Whether "1 201" is two numbers: the first counts the rows, or each has a title.
bool splits_at_spaces(const TableLayout& spaces) {
    const auto titled = [](const TableColumn& column) {
        return column.numeric && !column.title.empty() && !is_bare_unit(column.title);
    };
    return std::ranges::count_if(spaces.columns, &TableColumn::numeric) > 1 &&
           (spaces.columns.front().counts_rows || std::ranges::all_of(spaces.columns, titled));
}

std::optional<char> rival_among(std::initializer_list<const TableLayout*> layouts) {
    for (const TableLayout* layout : layouts) {
        if (std::ranges::count_if(layout->columns, &TableColumn::numeric) > 1) {
            return layout->delimiter;
        }
    }
    return std::nullopt;
}

TableLayout likeliest_layout(std::string_view text, const std::string& path) {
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
    if (commas.columns.size() > 1 &&
        (commas.columns.front().counts_rows ||
         (single.header_line == 0 && looks_like_pairs(first_rows(text, ',', path))))) {
        throw FileLine{path, commas.first_data_line}.mistake(
            "the comma may part two columns, or be a decimal comma",
            "Add a header, such as run,time_us for two columns or time_us for one.");
    }
    TableLayout spaces = layout_with(text, ' ', path);
    if (!single.columns.empty() && !splits_at_spaces(spaces)) {
        single.rival_delimiter = single.header_line == 0 ? rival_among({&commas, &spaces}) : std::nullopt;
        return single;
    }
    if (spaces.columns.empty() || !std::ranges::any_of(spaces.columns, &TableColumn::numeric)) {
        throw unknown_format(path, "text with no timings in it");
    }
    return spaces;
}

}  // namespace

TableLayout find_table_layout(std::string_view text, const std::string& path) {
    TableLayout layout = likeliest_layout(text, path);
    const FirstRows rows = first_rows(text, layout.delimiter, path);
    for (std::size_t index = 0; index < layout.columns.size(); ++index) {
        describe_numbers(layout.columns[index], index, rows, layout.first_data_line);
    }
    return layout;
}

}  // namespace tickproof
