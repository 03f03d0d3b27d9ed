#include "compare/change_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/units.hpp"

namespace tickproof {
namespace {

// More would not fit on a printed page; the table has them all.
constexpr std::size_t most_forest_rows = 30;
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

Figure forest_figure(Changes metrics) {
    const std::string title = forest_title(metrics);
    const std::size_t compared = metrics.size();
    const auto prominent = [](const Change& change) {
        return change.gating || change.undecided() || change.outcome == Outcome::worse ||
               change.outcome == Outcome::better;
    };
    if (std::ranges::any_of(metrics, prominent)) {
        std::erase_if(metrics, std::not_fn(prominent));
    }
    metrics.resize(std::min(metrics.size(), most_forest_rows));

    Intervals plot{.x = {"Candidate over baseline", "×", true}, .marks = {{1, "no change"}}};
    for (const Change& change : metrics) {
        plot.rows.push_back(
            {change.id, std::string(name_of(change.outcome)), *change.ratio, change.interval});
        if (change.tolerance) {
            // A row with no value is drawn as a band.
            plot.rows.push_back(
                {change.id, "tolerance", NAN, {{1 / (1 + *change.tolerance), 1 + *change.tolerance}}});
        }
    }
    std::string caption =
        "Each ratio with its 95% interval, worst first. A change within the shaded band is tolerated. Above "
        "1 is "
        "slower for a time, and faster for a rate.";
    if (metrics.size() < compared) {
        caption += fmt::format(" The table of metrics has the other {}.", compared - metrics.size());
    }
    return {.name = "changes", .title = title, .caption = caption, .body = std::move(plot), .lead = true};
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
                  .title = change.summary,
                  .caption = "One value from each process. The less the sides overlap, the surer the change.",
                  .body = plot};
}

}  // namespace

std::vector<Figure> change_figures(const Changes& changes, const Side& baseline, const Side& candidate) {
    Changes metrics = changes;
    std::erase_if(metrics, [](const Change& change) { return change.fault || !change.ratio; });
    if (metrics.empty()) {
        return {};
    }
    std::vector<Figure> figures{forest_figure(metrics)};
    for (const Change& change : metrics) {
        if (change.outcome == Outcome::worse && figures.size() <= most_process_figures) {
            if (std::optional<Figure> figure = process_figure(change, baseline, candidate)) {
                figures.push_back(std::move(*figure));
            }
        }
    }
    return figures;
}

}  // namespace tickproof
