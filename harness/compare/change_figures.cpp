#include "compare/change_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "compare/headline.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

// More would not fit on a printed page; the table has them all.
constexpr std::size_t most_forest_rows = 24;
constexpr std::size_t most_rows_of_a_cause = 3;
constexpr std::size_t most_process_figures = 3;

std::string forest_title(const Changes& metrics) {
    const auto with = [&](Outcome outcome) { return std::ranges::count(metrics, outcome, &Change::outcome); };
    const std::string all = show_count(std::ssize(metrics), "compared metric");
    std::string title = with(Outcome::worse) == 0
                            ? fmt::format("Of {}, none is shown to be worse", all)
                            : fmt::format("{} of {} got worse", with(Outcome::worse), all);
    if (with(Outcome::better) > 0) {
        title += fmt::format("; {} got better", with(Outcome::better));
    }
    if (const auto undecided = std::ranges::count_if(metrics, &Change::undecided); undecided > 0) {
        title += fmt::format("; {} undecided", show_count(undecided, "is", "are"));
    }
    return title;
}

// The ids that only repeat what the first few of their group show.
std::set<std::string_view> repeated_ids(const ChangeGroups& groups) {
    std::set<std::string_view> ids;
    for (const ChangeGroup& group : groups) {
        ids.insert(
            group.ids.begin() + static_cast<std::ptrdiff_t>(std::min(group.ids.size(), most_rows_of_a_cause)),
            group.ids.end());
    }
    return ids;
}

// A large gain elsewhere would squeeze the rows that decide the result into a corner.
Changes forest_rows(Changes metrics, const ChangeGroups& groups) {
    const auto decisive = [](const Change& change) {
        return change.gating || change.undecided() || change.outcome == Outcome::worse;
    };
    if (std::ranges::any_of(metrics, decisive)) {
        std::erase_if(metrics, std::not_fn(decisive));
    }
    if (const std::set<std::string_view> repeated = repeated_ids(groups);
        metrics.size() > most_forest_rows / 2) {
        std::erase_if(metrics,
                      [&](const Change& change) { return !change.gating && repeated.contains(change.id); });
    }
    metrics.resize(std::min(metrics.size(), most_forest_rows));
    return metrics;
}

// Rows with one label would be drawn as one. The label of a case or a benchmark only adds words to its id.
std::string row_label(const Change& change, const Changes& rows) {
    const bool usable = !change.of_a_case && !change.label.empty() &&
                        change.label.find(change.id) == std::string::npos &&
                        std::ranges::count(rows, change.label, &Change::label) == 1;
    return usable ? change.label : change.id;
}

Figure forest_figure(const Changes& metrics, const ChangeGroups& groups) {
    const Changes rows = forest_rows(metrics, groups);
    Intervals plot{.x = {"← better · candidate's cost over the baseline's · worse →", "×", true},
                   .marks = {{1, "no change"}}};
    for (const Change& change : rows) {
        Intervals::Row row{row_label(change, rows), std::string(name_of(change.outcome)), *change.ratio,
                           change.interval};
        if (change.higher_is_better) {
            row.value = 1 / row.value;
            row.interval =
                row.interval ? std::optional(std::array{1 / row.interval->back(), 1 / row.interval->front()})
                             : std::nullopt;
        }
        plot.rows.push_back(row);
        if (change.tolerance) {
            // A row with no value is drawn as a band.
            plot.rows.push_back(
                {row.label, "tolerance", NAN, {{1 / (1 + *change.tolerance), 1 + *change.tolerance}}});
        }
    }
    std::string caption =
        "Worse is always to the right. Each line is a 95% interval, and a change within the shaded band is "
        "tolerated.";
    if (std::ranges::any_of(rows, &Change::higher_is_better)) {
        caption += " A rate is drawn as the time for the same work, so half the rate stands at 2×.";
    }
    if (rows.size() < metrics.size()) {
        caption += fmt::format(" The tables have the other {}.", metrics.size() - rows.size());
    }
    return {.name = "changes",
            .title = forest_title(metrics),
            .caption = caption,
            .body = std::move(plot),
            .lead = true};
}

std::vector<double> process_values(const Side& side, const std::string& id) {
    std::vector<double> values;
    for (const JudgedRun& run : side) {
        for (const Metrics* metrics : {&run.judgement.metrics, &run.judgement.case_metrics}) {
            if (const auto found =
                    std::ranges::find(*metrics, id, [](const Metric& metric) { return metric.rule.id; });
                found != metrics->end()) {
                values.insert(values.end(), found->values.begin(), found->values.end());
            }
        }
    }
    return values;
}

std::optional<Figure> process_figure(const Change& change, const Side& baseline, const Side& candidate) {
    const Distribution plot{
        .x = {change.id, change.unit},
        .groups = {{"baseline", process_values(baseline, change.id)},
                   {"candidate", process_values(candidate, change.id)}},
        .marks = {{change.old_value.value_or(NAN), "old"}, {change.new_value.value_or(NAN), "new"}}};
    if (plot.groups.front().values.empty() || plot.groups.back().values.empty()) {
        return std::nullopt;
    }
    std::string name = "change-" + change.id;
    std::ranges::replace(name, '/', '-');
    return Figure{.name = name,
                  .title = capitalised(movement_clause(change)),
                  .caption = "One value from each process. The less the sides overlap, the surer the change.",
                  .body = plot};
}

}  // namespace

std::vector<Figure> change_figures(const Changes& changes, const ChangeGroups& groups, const Side& baseline,
                                   const Side& candidate) {
    Changes metrics = changes;
    std::erase_if(metrics, [](const Change& change) { return change.fault || !change.ratio; });
    if (metrics.empty()) {
        return {};
    }
    std::vector<Figure> figures{forest_figure(metrics, groups)};
    for (const ChangeGroup& group : groups) {
        if (group.outcome == Outcome::worse && figures.size() <= most_process_figures) {
            const Change& leader = *std::ranges::find(changes, group.ids.front(), &Change::id);
            if (std::optional<Figure> figure = process_figure(leader, baseline, candidate)) {
                figures.push_back(std::move(*figure));
            }
        }
    }
    return figures;
}

}  // namespace tickproof
