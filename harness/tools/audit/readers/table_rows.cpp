#include "tools/audit/readers/table_rows.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "system/files.hpp"

namespace tickproof {
namespace {

constexpr std::size_t longest_row_bytes = std::size_t{64} * 1024;

class RowSplitter {
public:
    explicit RowSplitter(char delimiter) : delimiter_(delimiter) {
        csv_init(&parser_, 0);
        // No text holds a zero byte, so it never splits.
        csv_set_delim(&parser_, delimiter == '\n' ? 0 : static_cast<unsigned char>(delimiter));
    }
    RowSplitter(const RowSplitter&) = delete;
    RowSplitter& operator=(const RowSplitter&) = delete;
    ~RowSplitter() { csv_free(&parser_); }

    // False while a quote stays open.
    bool add_line(std::string_view line, std::vector<std::string>& cells) {
        cells_ = &cells;
        ended_ = false;
        csv_parse(&parser_, line.data(), line.size(), end_cell, end_row, this);
        csv_parse(&parser_, "\n", 1, end_cell, end_row, this);
        return ended_;
    }

private:
    static void end_cell(void* bytes, std::size_t size, void* self) {
        const auto& splitter = *static_cast<RowSplitter*>(self);
        const std::string_view cell = without_blanks({static_cast<const char*>(bytes), size});
        if (!cell.empty() || splitter.delimiter_ != ' ') {
            splitter.cells_->emplace_back(cell);
        }
    }
    static void end_row(int /*terminator*/, void* self) { static_cast<RowSplitter*>(self)->ended_ = true; }

    csv_parser parser_{};
    char delimiter_;
    std::vector<std::string>* cells_ = nullptr;
    bool ended_ = false;
};

bool is_blank_or_comment(std::string_view line) {
    line = without_blanks(line);
    // A spreadsheet's "#N/A" is a cell, and so is a column called "#".
    const bool cell = line.starts_with("#N/A") || is_formula_error(line) || line.starts_with("#,") ||
                      line.starts_with("#;");
    return line.empty() || (line.starts_with('#') && !cell) || line.starts_with("//") ||
           line.starts_with("```");
}

}  // namespace

void each_table_row(std::string_view text, char delimiter, const std::string& path,
                    const std::function<bool(TableRow&)>& visit, std::size_t first_line) {
    RowSplitter splitter(delimiter);
    TableRow row;
    std::size_t open_bytes = 0;
    for (std::size_t number = first_line; !text.empty(); ++number) {
        const std::string_view line = take_line(text);
        if (open_bytes == 0) {
            if (is_blank_or_comment(line)) {
                continue;
            }
            row.line = number;
            row.cells.clear();
        }
        open_bytes += line.size() + 1;
        if (open_bytes > longest_row_bytes) {
            throw FileLine{path, row.line}.mistake("the row is longer than the limit of 64 KiB",
                                                   "Write one sample a line, and close every quote.");
        }
        if (splitter.add_line(line, row.cells)) {
            open_bytes = 0;
            if (!std::ranges::all_of(row.cells, &std::string::empty) && !visit(row)) {
                return;
            }
        }
    }
    if (open_bytes > 0) {
        throw FileLine{path, row.line}.mistake("a quote is never closed", "Close it, or remove it.");
    }
}

TableRow comment_above(std::string_view text, char delimiter, std::size_t line) {
    TableRow row;
    std::string_view comment;
    for (std::size_t number = 1; number < line && !text.empty(); ++number) {
        if (const std::string_view one = without_blanks(take_line(text)); one.starts_with('#')) {
            comment = one.substr(1);
            row.line = number;
        }
    }
    if (!RowSplitter(delimiter).add_line(comment, row.cells)) {
        row.cells.clear();
    }
    return row;
}

TimedCell split_unit(std::string_view cell) {
    const std::size_t last_digit = cell.find_last_of("0123456789");
    if (last_digit != std::string_view::npos && last_digit + 1 < cell.size()) {
        if (const std::optional<double> unit_ns = time_unit_ns(cell.substr(last_digit + 1))) {
            return {cell.substr(0, last_digit + 1), unit_ns};
        }
    }
    return {cell, std::nullopt};
}

bool is_number_cell(const std::string& cell) {
    const std::string_view number = split_unit(cell).number;
    return parse_number(number, DecimalMark::point) || parse_number(number, DecimalMark::comma);
}

ColumnTitle split_title(std::string_view title) {
    constexpr std::string_view joints = "_ -./([";
    std::string lower = lower_case(without_blanks(title));
    std::string_view bare = lower;
    bare.remove_suffix(bare.ends_with(')') || bare.ends_with(']') ? 1 : 0);
    std::size_t start = bare.find_last_of(joints) + 1;
    if (start == 0) {  // "startUs"
        const std::size_t capital = without_blanks(title).find_last_of("MNU");
        start = capital != std::string_view::npos && capital + 2 == bare.size() && title.ends_with('s')
                    ? capital
                    : 0;
    }
    const std::optional<double> unit_ns = time_unit_ns(bare.substr(start));
    const std::string_view before = bare.substr(0, start);
    // "GB/s" and "items per second" are rates.
    const bool rate = before.ends_with("per_") || before.ends_with("per ") ||
                      (before.ends_with('/') && before != "time/" && before != "t/");
    if (!unit_ns || rate) {
        return {lower, std::nullopt};
    }
    return {std::string(before.substr(0, before.find_last_not_of(joints) + 1)), unit_ns};
}

bool marks_failure(std::string_view cell) {
    static constexpr std::array<std::string_view, 11> words{"fail",    "failed",    "failure", "error",
                                                            "timeout", "timed out", "crash",   "crashed",
                                                            "abort",   "aborted",   "killed"};
    const std::string lower = lower_case(cell);
    // A cause may follow, as in "ERROR: oom".
    return std::ranges::any_of(words, [&](std::string_view word) {
        return lower.starts_with(word) && lower.find_first_of(" :(.!,", word.size()) ==
                                              (lower.size() == word.size() ? std::string::npos : word.size());
    });
}

bool is_formula_error(std::string_view cell) {
    static constexpr std::array<std::string_view, 6> errors{"#DIV/0!", "#VALUE!", "#REF!",
                                                            "#NUM!",   "#NAME?",  "#NULL!"};
    return std::ranges::any_of(errors, [&](std::string_view error) { return cell.starts_with(error); });
}

bool is_flag_title(std::string_view title) {
    const std::string lower = lower_case(title);
    return lower == "error_occurred" || lower == "failed" || lower == "skipped";
}

bool has_summary_label(const TableRow& row) {
    static constexpr std::array<std::string_view, 17> words{
        "total", "sum",     "count", "mean",  "average", "avg",     "median", "min",     "minimum",
        "max",   "maximum", "std",   "stdev", "stddev",  "std dev", "sd",     "variance"};
    if (row.cells.size() < 2 || row.cells.front().empty() || row.cells.front().front() <= '9') {
        return false;
    }
    const std::string label = lower_case(row.cells.front());
    return std::ranges::count(words, label.substr(0, label.find_last_not_of(":.") + 1)) > 0;
}

bool marks_absence(std::string_view cell) {
    static constexpr std::array<std::string_view, 11> words{
        "", "-", "na", "n/a", "#n/a", "null", "none", "skip", "skipped", "<not counted>", "<not supported>"};
    if (!cell.empty() && cell.front() >= '0' && cell.front() <= '9') {
        return false;
    }
    return std::ranges::count(words, lower_case(cell)) > 0 || marks_failure(cell);
}

}  // namespace tickproof
