#pragma once

// The CSV of a known tool, which is told by its header. No column is guessed.

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/imported.hpp"
#include "system/files.hpp"
#include "tools/audit/readers/table_rows.hpp"

namespace tickproof {

// The titles that versions of a tool give one column, the preferred first. Each is in lower case, without
// blanks and punctuation, and may lack its unit of time: "totaltime" stands for "Total Time (ns)".
using ColumnKeys = std::initializer_list<std::string_view>;

struct ToolColumn {
    std::string title;
    std::string key;
    std::string whole_key;  // with any unit
    std::optional<double> unit_ns;
};

class ToolHeader {
public:
    explicit ToolHeader(const TableRow& row);

    std::optional<std::size_t> find(ColumnKeys keys) const;
    bool has(ColumnKeys keys) const { return find(keys).has_value(); }

    std::vector<ToolColumn> columns;
};

// A row of data. What reads a number throws Error, with the line, for a cell that holds something else.
class ToolRow {
public:
    ToolRow(const ToolHeader& titles, const TableRow& row, DecimalMark mark, const std::string& path)
        : header(titles), row_(row), mark_(mark), path_(path) {}

    // Each is empty where the table lacks the column, or the cell has no value.
    const std::string& text(std::optional<std::size_t> column) const;
    const std::string& text(ColumnKeys keys) const { return text(header.find(keys)); }
    std::optional<double> number(std::optional<std::size_t> column) const;
    std::optional<double> number(ColumnKeys keys) const { return number(header.find(keys)); }
    // `unit_ns` holds where neither the cell nor its title has a unit.
    std::optional<long double> time_ns(std::optional<std::size_t> column,
                                       std::optional<double> unit_ns = {}) const;
    std::optional<long double> time_ns(ColumnKeys keys, std::optional<double> unit_ns = {}) const {
        return time_ns(header.find(keys), unit_ns);
    }

    // Throws Error when it is empty.
    const std::string& name(ColumnKeys keys) const;

    std::size_t line() const { return row_.line; }
    DecimalMark mark() const { return mark_; }
    Error mistake(const std::string& cause) const;

    const ToolHeader& header;

private:
    long double parsed(std::size_t column, std::string_view number) const;

    const TableRow& row_;
    DecimalMark mark_;
    const std::string& path_;
};

class ToolTable;

struct TableFormat {
    Tool tool = Tool::none;
    bool (*has_header)(const ToolHeader&) = nullptr;
    std::vector<std::string_view> number_keys;  // the columns that show the decimal mark
    void (*read)(const ToolTable&, ImportedFile&) = nullptr;
};

class ToolTable {
public:
    ToolTable(const TableFormat& format, std::string_view text, char delimiter, FileLine header,
              std::size_t header_offset);

    // What the tool or the program printed above the header.
    std::string_view preamble() const { return text_.substr(0, header_offset_); }

    // Of every table in the format. Tables of other kinds are passed over, with a warning in `file`.
    void each_row(ImportedFile& file, const std::function<void(const ToolRow&)>& visit) const;

private:
    // Until `visit` returns false. Returns the line of the first table of another kind, or 0.
    std::size_t walk(const std::function<bool(const ToolHeader&, const TableRow&)>& visit) const;
    DecimalMark find_mark() const;
    void check_width(const ToolHeader& header, const TableRow& row) const;

    const TableFormat& format_;
    std::string_view text_;
    char delimiter_;
    FileLine header_;
    std::size_t header_offset_;
};

// Empty when no known tool wrote the text. Throws Error with the line and the cause.
std::optional<ImportedFile> read_tool_table(std::string_view text, const std::string& path);

TableFormat google_benchmark_table();
TableFormat nvbench_table();
TableFormat criterion_table();
TableFormat nsys_table();
TableFormat nvprof_table();
TableFormat rocprof_table();

}  // namespace tickproof
