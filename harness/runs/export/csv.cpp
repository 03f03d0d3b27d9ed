#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/clean_text.hpp"
#include "runs/export/exports.hpp"
#include "runs/export/gate_status.hpp"

namespace tickproof {
namespace {

// Finished cells, by column.
using CsvRow = std::map<std::string, std::string>;

std::string text_cell(std::string_view raw) {
    constexpr std::string_view formula_starts = "=+-@";
    const std::string text = clean_text(raw);
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string::npos) {
        return {};
    }
    // A spreadsheet runs a formula even in quotes, but not after an apostrophe.
    std::string cell = formula_starts.find(text[first]) == std::string_view::npos ? "\"" : "\"'";
    for (const char letter : text) {
        cell.append(letter == '"' ? 2 : 1, letter);
    }
    return cell + '"';
}

std::string number_cell(std::optional<double> number) {
    return number && std::isfinite(*number) ? fmt::format("{:.12g}", *number) : "";
}

std::string bound_cell(const std::optional<std::array<double, 2>>& interval, std::size_t end) {
    return interval ? number_cell(interval->at(end)) : "";
}

template <typename Enum>
std::string word_cell(Enum value) {
    return std::string(name_of(value));
}

CsvRow finding_row(const Finding& finding, GateStatus status) {
    return {{"kind", "finding"},
            {"id", text_cell(finding.id)},
            {"subject", text_cell(finding.subject)},
            {"status", word_cell(status)},
            {"verdict", word_cell(finding.verdict)},
            {"fault", finding.fault ? word_cell(*finding.fault) : ""},
            {"unit", text_cell(finding.unit)},
            {"value", number_cell(finding.value)},
            {"low", bound_cell(finding.interval, 0)},
            {"high", bound_cell(finding.interval, 1)},
            {"summary", text_cell(finding.summary)},
            {"remedy", text_cell(finding.remedy)}};
}

CsvRow change_row(const Change& change) {
    return {{"kind", "change"},
            {"id", text_cell(change.id)},
            {"subject", text_cell(change.subject)},
            {"status", word_cell(status_of(change))},
            {"outcome", word_cell(change.outcome)},
            {"fault", change.fault ? word_cell(*change.fault) : ""},
            {"unit", text_cell(change.unit)},
            {"old", number_cell(change.old_value)},
            {"new", number_cell(change.new_value)},
            {"ratio", number_cell(change.ratio)},
            {"ratio_low", bound_cell(change.interval, 0)},
            {"ratio_high", bound_cell(change.interval, 1)},
            {"tolerance", number_cell(change.tolerance)},
            {"smallest_change", number_cell(change.smallest_change)},
            {"gating", change.gating ? "true" : "false"},
            {"place", word_cell(change.place)},
            {"summary", text_cell(change.summary)},
            {"remedy", text_cell(change.remedy)},
            {"waiver", text_cell(change.waiver)}};
}

std::vector<std::string> csv_columns(std::span<const LabelledJudgement> runs) {
    std::vector<std::string> columns{
        "kind",   "id",    "subject",   "status",     "verdict",   "outcome",
        "fault",  "unit",  "value",     "low",        "high",      "old",
        "new",    "ratio", "ratio_low", "ratio_high", "tolerance", "smallest_change",
        "gating", "place", "summary",   "remedy",     "waiver"};
    std::set<std::string> labels;
    for (const LabelledJudgement& run : runs) {
        for (const auto& [name, value] : run.labels) {
            labels.insert(name);
        }
    }
    columns.insert(columns.end(), labels.begin(), labels.end());
    return columns;
}

}  // namespace

std::string sheet_text(const Table::Sheet& sheet) {
    std::vector<std::string> cells(sheet.columns.size());
    std::ranges::transform(sheet.columns, cells.begin(), text_cell);
    std::string csv = fmt::format("{}\r\n", fmt::join(cells, ","));
    for (const std::vector<Table::Sheet::Cell>& row : sheet.rows) {
        std::ranges::transform(row, cells.begin(), [](const Table::Sheet::Cell& cell) {
            return std::holds_alternative<double>(cell) ? number_cell(std::get<double>(cell))
                                                        : text_cell(std::get<std::string>(cell));
        });
        csv += fmt::format("{}\r\n", fmt::join(cells, ","));
    }
    return csv;
}

std::string csv_text(std::span<const LabelledJudgement> runs) {
    const std::vector<std::string> columns = csv_columns(runs);
    std::string csv = fmt::format("{}\r\n", fmt::join(columns, ","));
    for (const LabelledJudgement& run : runs) {
        const auto add = [&](CsvRow row) {
            for (const auto& [name, value] : run.labels) {
                row.emplace(name, text_cell(value));
            }
            for (const std::string& column : columns) {
                csv += row[column] + (&column == &columns.back() ? "\r\n" : ",");
            }
        };
        const Judgement& judgement = run.judgement;
        add({{"kind", "result"},
             {"id", "result"},
             {"status", word_cell(status_of(judgement.result))},
             {"summary", text_cell(judgement.headline)}});
        for (const Change& change : judgement.changes) {
            add(change_row(change));
        }
        const std::vector<GateStatus> statuses = finding_statuses(judgement);
        for (std::size_t index = 0; index < statuses.size(); ++index) {
            add(finding_row(judgement.findings[index], statuses[index]));
        }
    }
    return csv;
}

}  // namespace tickproof
