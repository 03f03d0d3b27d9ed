#include "cli/comparison_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "cli/terminal.hpp"
#include "model/device.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

// However full the screen, the worst few are shown.
constexpr std::size_t fewest_metric_rows = 3;

std::string side_value(std::optional<double> value, const std::string& unit) {
    return value ? show_quantity(*value, unit) : "-";
}

std::string ratio_text(double ratio) {
    return ratio >= 0.1 && ratio < 10 ? fmt::format("{:.3f}", ratio) : show_number(ratio);
}

std::vector<std::string> metric_row(const Change& change) {
    std::string ratio = change.ratio ? ratio_text(*change.ratio) : "-";
    // A value far below its absolute tolerance has no ratio worth reading.
    if (change.interval && change.interval->front() > 0) {
        ratio += fmt::format(" [{}, {}]", ratio_text(change.interval->front()),
                             ratio_text(change.interval->back()));
    }
    std::string outcome(name_of(change.outcome));
    if (!change.waiver.empty()) {
        outcome += ", waived";
    } else if (change.place != Place::unknown &&
               (change.outcome == Outcome::worse || change.outcome == Outcome::better)) {
        outcome += fmt::format(": {}", name_of(change.place));
    }
    // A unit that takes no prefix is written once.
    const bool prefixed = change.unit == "ns" || change.unit == "B";
    return {change.id, side_value(change.old_value, prefixed ? change.unit : ""),
            side_value(change.new_value, change.unit), ratio, outcome};
}

Tone outcome_tone(const Change& change) {
    return change.fails()                      ? Tone::bad
           : change.blocks_a_pass()            ? Tone::fair
           : change.outcome == Outcome::better ? Tone::good
                                               : Tone::plain;
}

// A line that is too long takes several.
std::size_t rows_taken(const Lines& lines, const Screen& screen) {
    return std::accumulate(lines.begin(), lines.end(), lines.size(),
                           [&](std::size_t rows, const std::string& line) {
                               return rows + (line.empty() ? 0 : (characters_in(line) - 1) / screen.columns);
                           });
}

// A narrow screen does without the old and new values.
Lines fitted_table(Table table, const Screen& screen) {
    Lines lines;
    add_table(lines, table, screen, table.columns.size() - 1);
    if (rows_taken(lines, screen) > lines.size()) {
        const auto drop_values = [](auto& row) { row.erase(row.begin() + 1, row.begin() + 3); };
        drop_values(table.columns);
        std::ranges::for_each(table.rows, drop_values);
        lines.clear();
        add_table(lines, table, screen, table.columns.size() - 1);
    }
    return lines;
}

void add_metrics(Lines& lines, const Changes& changes, std::size_t room, const Screen& screen) {
    Table table{.columns = {"metric", "old", "new", "new/old [95% CI]", "outcome"}};
    for (const Change& change : changes) {
        if (!change.fault && (change.gating || change.undecided() || change.outcome == Outcome::worse ||
                              change.outcome == Outcome::better)) {
            table.rows.push_back(metric_row(change));
            table.tones.push_back(outcome_tone(change));
        }
    }
    const std::size_t all = table.rows.size();
    if (all == 0) {
        return;
    }
    // The heading takes a row, and so does the count of those left out.
    const std::size_t shown = all < room ? all : std::min(all, std::max(room, fewest_metric_rows + 2) - 2);
    table.rows.resize(shown);
    std::ranges::move(fitted_table(table, screen), std::back_inserter(lines));
    if (shown < all) {
        lines.push_back(fmt::format("  and {} more in the report", all - shown));
    }
}

std::string faults_with(const Changes& changes, Outcome outcome) {
    std::vector<std::string> names;
    for (const Change& change : changes) {
        if (change.fault && change.outcome == outcome && change.waiver.empty()) {
            names.push_back(fmt::format("{} ({})", change.id, name_of(*change.fault)));
        }
    }
    return name_a_few(names);
}

std::string waived_changes(const Changes& changes) {
    std::vector<std::string> names;
    for (const Change& change : changes) {
        if (!change.waiver.empty()) {
            names.push_back(fmt::format("{}: {}", change.id, change.waiver));
        }
    }
    return name_a_few(names);
}

std::string side_differences(const Findings& findings) {
    const Finding* found = find_finding(findings, "sides/differences");
    if (found == nullptr || found->figures.empty()) {
        return {};
    }
    // Paths and lists would fill the screen.
    constexpr std::size_t longest_values = 40;
    std::vector<std::string> names;
    for (const auto& row : std::get<Table>(found->figures.front().body).rows) {
        const std::string values = fmt::format(" ({} to {})", row.at(1), row.at(2));
        names.push_back(row.at(0) + (values.size() <= longest_values && names.empty() ? values : ""));
    }
    return name_a_few(names);
}

Lines remark_lines(const Judgement& judgement, const Screen& screen) {
    Lines lines;
    const auto labelled = [&](std::string_view label) { return margin_label(label, Tone::plain, screen); };
    const auto add = [&](std::string_view label, const std::string& text, Tone tone = Tone::plain) {
        if (!text.empty()) {
            add_wrapped(lines, margin_label(label, tone, screen), text, screen.columns);
        }
    };
    const Changes& changes = judgement.changes;
    add("new fault", faults_with(changes, Outcome::appeared), Tone::bad);
    add("known fault", faults_with(changes, Outcome::same));
    add("fixed fault", faults_with(changes, Outcome::better), Tone::good);
    add("not checked", faults_with(changes, Outcome::missing), Tone::fair);
    add("waived", waived_changes(changes));
    add("differences", side_differences(judgement.findings));
    for (const Finding& finding : judgement.findings) {
        add(finding.details.contains("reruns") ? "reruns" : section_of(finding.id),
            finding.key && !finding.fault ? finding.summary : "");
    }
    const auto failure = std::ranges::find_if(changes, &Change::fails);
    const auto undecided = std::ranges::find_if(changes, &Change::blocks_a_pass);
    if (failure != changes.end() && !failure->reproduce.empty()) {
        // On one line, so that it can be pasted.
        lines.push_back(labelled("reproduce") + printable(failure->reproduce));
        if (failure->fault) {
            add_remedy(lines, labelled("what to do"), "", failure->remedy, screen.columns);
        }
    } else if (failure == changes.end() && undecided != changes.end()) {
        // The others may need more.
        const bool alone = std::ranges::count_if(changes, &Change::blocks_a_pass) == 1;
        add("to decide", (alone ? "" : undecided->id + ": ") + undecided->remedy);
    }
    return lines;
}

std::string outcome_counts(const Changes& changes, bool faults, const char* noun,
                           std::initializer_list<std::pair<Outcome, const char*>> words) {
    std::vector<std::string> parts;
    std::int64_t total = 0;
    for (const auto& entry : words) {
        const auto count = std::ranges::count_if(changes, [&](const Change& change) {
            return change.fault.has_value() == faults && change.outcome == entry.first;
        });
        if (count > 0) {
            parts.push_back(fmt::format("{} {}", count, entry.second));
            total += count;
        }
    }
    return total == 0 ? fmt::format("No {}.", noun)
                      : fmt::format("{}: {}.", show_count(total, noun), fmt::join(parts, ", "));
}

std::string outcome_tally(const Changes& changes) {
    using enum Outcome;
    return fmt::format(
        "{} {}",
        outcome_counts(changes, false, "metric",
                       {{worse, "worse"},
                        {missing, "missing"},
                        {inconclusive, "inconclusive"},
                        {appeared, "new"},
                        {better, "better"},
                        {same, "same"}}),
        outcome_counts(changes, true, "fault",
                       {{appeared, "new"}, {same, "known"}, {better, "fixed"}, {missing, "not checked"}}));
}

}  // namespace

Lines comparison_summary(const Judgement& judgement, const Screen& screen) {
    Lines lines = opening_lines(judgement, screen);
    const Lines remarks = remark_lines(judgement, screen);
    const std::size_t taken = rows_taken(lines, screen) + 1 + rows_taken(remarks, screen) + closing_rows;
    add_metrics(lines, judgement.changes, screen.rows - std::min(taken, screen.rows), screen);
    for (const Lines& paragraph : {remarks, Lines{outcome_tally(judgement.changes)}}) {
        if (!paragraph.empty() && !lines.back().empty()) {
            lines.emplace_back();
        }
        lines.insert(lines.end(), paragraph.begin(), paragraph.end());
    }
    return lines;
}

}  // namespace tickproof
