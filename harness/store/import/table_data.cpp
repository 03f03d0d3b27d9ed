#include "store/import/table_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "system/file_line.hpp"

namespace tickproof {
namespace {

// A kernel may be called "sum" too, so a label that can be a name marks a summary only if it is new and no
// data follows.
class SummaryFilter {
public:
    SummaryFilter(const TableLayout& layout, const Cast& cast)
        : has_names_(!layout.columns.empty() && !layout.columns.front().numeric),
          has_stamps_(!cast.contains(Role::time)) {}

    bool pass(const TableRow& row, const std::function<bool(const TableRow&)>& visit) {
        if (has_summary_label(row)) {
            if (!has_names_) {
                return true;
            }
            const std::string label = lower_case(row.cells.front());
            // One event alone can prove a fault.
            if ((!has_stamps_ || label == "total") && seen_.insert(label).second) {
                held_.push_back(row);
                return true;
            }
        }
        const bool more = std::ranges::all_of(held_, std::cref(visit));
        held_.clear();
        return more && visit(row);
    }

private:
    bool has_names_;
    bool has_stamps_;
    std::set<std::string> seen_;
    std::vector<TableRow> held_;
};

// The numbers of one column that read with either mark.
struct MarkDoubts {
    std::optional<TableRow> comma;
    std::optional<TableRow> point;
    bool hundreds = false;  // beside "991", "1.012" may well be a thousand and twelve

    void add(std::string_view number, std::size_t line) {
        const std::size_t at = number.find_first_of(".,");
        if (at == std::string_view::npos) {
            hundreds = hundreds || (number.size() == 3 &&
                                    number.find_first_not_of("0123456789") == std::string_view::npos);
            return;
        }
        std::optional<TableRow>& first = number[at] == ',' ? comma : point;
        if (!first && parse_number(number, DecimalMark::comma)) {
            first = TableRow{line, {std::string(number)}};
        }
    }
};

DecimalMark unproven_mark(const std::map<Role, MarkDoubts>& columns, char delimiter,
                          const std::string& path) {
    DecimalMark mark = DecimalMark::point;
    for (const auto& [role, doubts] : columns) {
        if (doubts.point && doubts.hundreds) {
            throw FileLine{path, doubts.point->line}.mistake(
                fmt::format("the point in \"{}\" may be a decimal point or a thousands separator",
                            doubts.point->cells.front()),
                "Settle it in any one value: write 1.2340 for a decimal point, or 1.234,0 for thousands.");
        }
        if (!doubts.comma) {
            continue;
        }
        if (delimiter != ';' || doubts.hundreds) {
            throw FileLine{path, doubts.comma->line}.mistake(
                fmt::format("the comma in \"{}\" may be a decimal comma or a thousands separator",
                            doubts.comma->cells.front()),
                "Settle it in any one value: write 1,2340 for a decimal comma, or 1,234.0 for thousands.");
        }
        mark = DecimalMark::comma;  // which is why spreadsheets write semicolons
    }
    return mark;
}

}  // namespace

void each_data_row(std::string_view text, const TableLayout& layout, const Cast& cast,
                   const std::string& path, const std::function<bool(const TableRow&)>& visit) {
    SummaryFilter summaries(layout, cast);
    each_table_row(text, layout.delimiter, path, [&](const TableRow& row) {
        const bool header_again = layout.header_line > 0 &&
                                  std::ranges::equal(row.cells, layout.columns, {}, {}, &TableColumn::title);
        return row.line < layout.first_data_line || header_again || summaries.pass(row, visit);
    });
}

DecimalMark table_mark(std::string_view text, const TableLayout& layout, const Cast& cast,
                       const std::string& path) {
    std::optional<DecimalMark> mark;
    std::map<Role, MarkDoubts> doubts;
    each_data_row(text, layout, cast, path, [&](const TableRow& row) {
        for (const auto& [role, column] : cast) {
            if (role > Role::time || column.index >= row.cells.size() || mark) {
                continue;
            }
            const std::string_view number = split_unit(row.cells[column.index]).number;
            mark = proven_mark(number);
            doubts[role].add(number, row.line);
        }
        return !mark;
    });
    return mark ? *mark : unproven_mark(doubts, layout.delimiter, path);
}

}  // namespace tickproof
