#include "tools/audit/readers/tool_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "model/units.hpp"
#include "tools/audit/readers/table_roles.hpp"
#include "tools/audit/readers/tables.hpp"

namespace tickproof {
namespace {

constexpr std::string_view tool_delimiters = ",;\t|";

std::string column_key(std::string_view title) {
    std::string key = lower_case(title);
    std::erase_if(key, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '%'; });
    return key;
}

bool starts_with_digit(std::string_view text) {
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0;
}

// A quick test, since nearly every row is data.
bool is_all_words(const TableRow& row) {
    return std::ranges::none_of(row.cells, starts_with_digit) &&
           std::ranges::none_of(row.cells, is_number_cell);
}

// nvprof's "==12== Warning", nsys's "Processing [a] with [b]...", or somebody's note.
bool is_remark(const TableRow& row) {
    const std::string& first = row.cells.front();
    return first.starts_with("==") ||
           (std::ranges::all_of(std::span(row.cells).subspan(1), &std::string::empty) &&
            !starts_with_digit(first) && first.find(' ') != std::string::npos &&
            first.find_first_of(tool_delimiters) == std::string::npos);
}

bool is_foreign_header(const TableRow& row) {
    constexpr std::size_t fewest_titles = 4;
    return row.cells.size() >= fewest_titles && std::ranges::none_of(row.cells, marks_absence);
}

// "us", "KB", "GB/s", "%", or no unit.
bool is_unit_cell(const std::string& cell) {
    constexpr std::size_t longest_size_unit = 3;
    const ColumnTitle title = split_title(cell);
    return cell.empty() || cell == "-" || cell == "%" || (title.unit_ns && title.stem.empty()) ||
           cell.ends_with("/s") || (cell.ends_with('B') && cell.size() <= longest_size_unit);
}

// nvprof writes the units under the titles.
void take_units(ToolHeader& header, const TableRow& row) {
    for (std::size_t index = 0; index < std::min(header.columns.size(), row.cells.size()); ++index) {
        if (const std::optional<double> unit_ns = split_title(row.cells[index]).unit_ns) {
            header.columns[index].unit_ns = unit_ns;
        }
    }
}

// Every tool's header has one of these words, and splitting each line of a long table would be slow.
bool could_be_tool_header(std::string_view line) {
    const std::string lower = lower_case(line);
    return std::ranges::any_of(ColumnKeys{"name", "time", "iteration"},
                               [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

std::optional<ToolHeader> header_in(std::string_view line, char delimiter) {
    std::optional<ToolHeader> header;
    try {
        each_table_row(line, delimiter, "", [&](const TableRow& row) {
            header.emplace(row);
            return false;
        });
    } catch (const Error&) {
        // The program's own output may leave a quote open.
    }
    return header;
}

ImportedFile read_as(const TableFormat& format, const ToolTable& table, const FileLine& header) {
    ImportedFile file{.path = header.file, .kind = FileKind::benchmarks, .tool = format.tool};
    format.read(table, file);
    if (file.benchmarks.empty() && file.unused.empty()) {
        throw header.mistake(fmt::format("{}'s table has no row with a time", name_of(format.tool)),
                             "Check that the program ran, and that the file was written to its end.");
    }
    return file;
}

}  // namespace

ToolHeader::ToolHeader(const TableRow& row) {
    for (const std::string& title : row.cells) {
        const ColumnTitle parts = split_title(title);
        columns.push_back({title, column_key(parts.stem), column_key(title), parts.unit_ns});
    }
}

std::optional<std::size_t> ToolHeader::find(ColumnKeys keys) const {
    for (const std::string_view key : keys) {
        for (std::size_t index = 0; index < columns.size(); ++index) {
            if (columns[index].key == key || columns[index].whole_key == key) {
                return index;
            }
        }
    }
    return std::nullopt;
}

const std::string& ToolRow::text(std::optional<std::size_t> column) const {
    static const std::string none;
    return column && *column < row_.cells.size() ? row_.cells[*column] : none;
}

const std::string& ToolRow::name(ColumnKeys keys) const {
    if (text(keys).empty()) {
        throw mistake("this row has no name");
    }
    return text(keys);
}

long double ToolRow::parsed(std::size_t column, std::string_view number) const {
    const std::optional<long double> value = parse_number(number, mark_);
    if (!value) {
        throw mistake(fmt::format(
            "\"{:.60}\", under \"{:.60}\", {}", text(column), header.columns[column].title,
            proven_mark(number) ? "has another decimal mark than the numbers before it" : "is not a number"));
    }
    return *value;
}

std::optional<double> ToolRow::number(std::optional<std::size_t> column) const {
    return marks_absence(text(column)) ? std::nullopt : std::optional<double>(parsed(*column, text(column)));
}

std::optional<long double> ToolRow::time_ns(std::optional<std::size_t> column,
                                            std::optional<double> unit_ns) const {
    if (marks_absence(text(column))) {
        return std::nullopt;
    }
    const TimedCell cell = split_unit(text(column));
    const long double value = parsed(*column, cell.number);
    for (const std::optional<double> unit : {cell.unit_ns, header.columns[*column].unit_ns, unit_ns}) {
        if (unit) {
            return value * *unit;
        }
    }
    throw mistake(fmt::format("\"{:.60}\" has no unit of time", header.columns[*column].title));
}

Error ToolRow::mistake(const std::string& cause) const {
    return FileLine{path_, row_.line}.mistake(
        cause, "Use the file as the tool wrote it, or begin the line with # to leave it out.");
}

ToolTable::ToolTable(const TableFormat& format, std::string_view text, char delimiter, FileLine header,
                     std::size_t header_offset)
    : format_(format),
      text_(text),
      delimiter_(delimiter),
      header_(std::move(header)),
      header_offset_(header_offset) {}

std::size_t ToolTable::walk(const std::function<bool(const ToolHeader&, const TableRow&)>& visit) const {
    std::optional<ToolHeader> header;
    std::size_t foreign_line = 0;
    const auto take = [&](const TableRow& row) {
        if (is_remark(row)) {
            return true;
        }
        if (is_all_words(row)) {
            if (ToolHeader next(row); format_.has_header(next)) {
                header = std::move(next);
                return true;
            }
            if (header && std::ranges::all_of(row.cells, is_unit_cell)) {
                take_units(*header, row);
                return true;
            }
            if (is_foreign_header(row)) {
                header.reset();
                foreign_line = foreign_line > 0 ? foreign_line : row.line;
            }
        }
        return !header || visit(*header, row);
    };
    each_table_row(text_.substr(header_offset_), delimiter_, header_.file, take, header_.line);
    return foreign_line;
}

DecimalMark ToolTable::find_mark() const {
    MarkFinder marks;
    walk([&](const ToolHeader& header, const TableRow& row) {
        for (std::size_t index = 0; index < std::min(header.columns.size(), row.cells.size()); ++index) {
            const ToolColumn& column = header.columns[index];
            const std::string_view number = split_unit(row.cells[index]).number;
            // Between commas, as the tools write it, "200.109" beside "200" raises no doubt.
            if (std::ranges::count(format_.number_keys, column.key) > 0 &&
                (delimiter_ != ',' || number.find_first_of(".,") != std::string_view::npos)) {
                marks.add(index, number, row.line);
            }
        }
        return !marks.proven();
    });
    return marks.mark(delimiter_, header_.file);
}

// A cell too many or too few would put the numbers under other titles. Empty ones at the end do no harm.
void ToolTable::check_width(const ToolHeader& header, const TableRow& row) const {
    const std::size_t width = header.columns.size();
    const auto filled = [](const std::string& cell) { return !cell.empty(); };
    const bool extra =
        row.cells.size() > width && std::ranges::any_of(std::span(row.cells).subspan(width), filled);
    const bool lacking =
        row.cells.size() < width &&
        std::ranges::any_of(std::span(header.columns).subspan(row.cells.size()),
                            [&](const ToolColumn& column) {
                                return std::ranges::count(format_.number_keys, column.key) > 0;
                            });
    if (extra || lacking) {
        throw FileLine{header_.file, row.line}.mistake(
            fmt::format("the row has {} cells, and {}'s table has {}", row.cells.size(),
                        name_of(format_.tool), width),
            "Complete or remove the row. Quote a cell that holds the delimiter.");
    }
}

void ToolTable::each_row(ImportedFile& file, const std::function<void(const ToolRow&)>& visit) const {
    const DecimalMark mark = find_mark();
    std::size_t rows = 0;
    const std::size_t foreign_line = walk([&](const ToolHeader& header, const TableRow& row) {
        if (++rows > most_imported_rows) {
            throw FileLine{header_.file, row.line}.mistake(
                "the file has more rows than the limit of 10 million", "Split it.");
        }
        // No tool writes a total, but a spreadsheet's user does.
        if (lower_case(row.cells.front()) != "total" ||
            std::ranges::none_of(row.cells, &std::string::empty)) {
            check_width(header, row);
            visit(ToolRow(header, row, mark, header_.file));
        }
        return true;
    });
    if (foreign_line > 0) {
        file.warnings.push_back(
            {"other-tables",
             fmt::format("The table on line {} is of an unknown kind, and was not read.", foreign_line),
             "To judge a column of it, save it alone and name the column with --column."});
    }
}

std::optional<ImportedFile> read_tool_table(std::string_view text, const std::string& path) {
    static const std::array formats{google_benchmark_table(), nvbench_table(),
                                    criterion_table(),        nsys_table(),
                                    nvprof_table(),           rocprof_table()};
    // The program's own output may come first.
    constexpr std::size_t searched_bytes = mebibyte;
    FileLine where{path};
    for (std::string_view rest = text; !rest.empty() && text.size() - rest.size() < searched_bytes;) {
        const std::size_t offset = text.size() - rest.size();
        const std::string_view line = take_line(rest);
        ++where.line;
        if (!could_be_tool_header(line)) {
            continue;
        }
        for (const char delimiter : tool_delimiters) {
            if (line.find(delimiter) == std::string_view::npos) {
                continue;
            }
            const std::optional<ToolHeader> header = header_in(line, delimiter);
            const auto* format = std::ranges::find_if(
                formats, [&](const TableFormat& one) { return header && one.has_header(*header); });
            if (format != formats.end()) {
                return read_as(*format, ToolTable(*format, text, delimiter, where, offset), where);
            }
        }
    }
    return std::nullopt;
}

}  // namespace tickproof
