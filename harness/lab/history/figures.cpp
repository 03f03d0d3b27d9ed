#include "lab/history/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compare/disturbances.hpp"
#include "compare/headline.hpp"
#include "model/units.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

// More flags than this would bury the plot.
constexpr std::size_t most_setup_marks = 10;
constexpr std::size_t most_night_rows = 30;

// Days since 1970, as an axis with the unit "date" counts.
double day_of(const Night& night) {
    constexpr double seconds_a_day = 86'400;
    const std::optional<std::time_t> time = parse_utc(night.when);
    return time ? static_cast<double>(*time) / seconds_a_day : NAN;
}

Series series_of(const char* name, const std::vector<MetricHistory::Point>& points,
                 std::span<const Night> nights) {
    Series series{.name = name, .joined = false};
    for (const MetricHistory::Point& point : points) {
        series.x.push_back(day_of(nights[point.night]));
        series.y.push_back(point.value);
    }
    return series;
}

Series level_line(const MetricHistory& history, const std::vector<double>& days) {
    Series line{.name = "level", .x = {days.front()}, .y = {history.levels.front()}};
    for (const MetricHistory::Step& step : history.steps) {
        line.x.insert(line.x.end(), 2, days[step.point]);
        line.y.insert(line.y.end(), {history.levels[step.point - 1], history.levels[step.point]});
    }
    line.x.push_back(days.back());
    line.y.push_back(history.levels.back());
    return line;
}

std::vector<Mark> setup_marks(std::span<const Night> nights, std::span<const SetupChange> setup_changes) {
    std::map<std::size_t, std::vector<std::string>> by_night;
    for (const SetupChange& change : setup_changes) {
        by_night[change.night].push_back(change.what + " " + change.to);
    }
    std::vector<Mark> marks;
    for (auto night = by_night.rbegin(); night != by_night.rend() && marks.size() < most_setup_marks;
         ++night) {
        marks.push_back({day_of(nights[night->first]), fmt::format("{}", fmt::join(night->second, ", "))});
    }
    return marks;
}

std::string remarks_on(const Night& night) {
    std::vector<std::string> remarks{night.summary.manifest.plan.profile};
    if (!night.has_run()) {
        return night.kind == NightKind::absent ? "absent" : "could not run";
    }
    for (const auto& [applies, remark] :
         {std::pair(!night.confirms.empty(), "rerun"), std::pair(!night.whole(), "incomplete"),
          std::pair(was_busy(night.summary), "busy"), std::pair(night.pruned, "pruned")}) {
        if (applies) {
            remarks.emplace_back(remark);
        }
    }
    return fmt::format("{}", fmt::join(remarks, ", "));
}

Tone tone_of(const Night& night) {
    if (night.kind == NightKind::imported) {
        return Tone::plain;
    }
    const Result result = night.verdict.result;
    if (result == Result::inconclusive) {
        return Tone::poor;
    }
    return result == Result::pass ? Tone::good : Tone::bad;
}

}  // namespace

std::string date_of(const Night& night) {
    return night.when.substr(0, night.when.find('T'));
}

Figure metric_figure(const MetricHistory& history, std::string title, std::span<const Night> nights,
                     std::span<const SetupChange> setup_changes) {
    Panel panel{.y = {history.rule.id, history.unit},
                .series = {series_of("night", history.ordinary, nights)}};
    std::string caption = "Each point is the mean of a night's processes.";
    if (!history.left_out.empty()) {
        panel.series.push_back(series_of("left out", history.left_out, nights));
        caption += " Reruns, busy or incomplete nights and other profiles are left out of the analysis.";
    }
    if (!history.steps.empty()) {
        panel.series.push_back(level_line(history, panel.series.front().x));
        caption += " The level jumps at each change point.";
    }
    if (history.baseline) {
        panel.marks = {{history.tolerated.front(), "tolerance"},
                       {*history.baseline, "baseline"},
                       {history.tolerated.back(), "tolerance"}};
    }
    const std::vector<Mark> marks = setup_marks(nights, setup_changes);
    if (!marks.empty()) {
        caption += " Flags mark the latest changes of driver, kernel and firmware.";
    }
    return {.name = "history-" + history.rule.id,
            .title = std::move(title),
            .caption = caption,
            .body = SeriesPlot{.x = {"date (UTC)", "date"}, .panels = {panel}, .marks = marks}};
}

Figure metrics_table(std::span<const MetricHistory> histories) {
    Table table{.columns = {"Metric", "Baseline", "Latest", "Median", "Middle 80% of nights", "Nights"}};
    for (const MetricHistory& history : histories) {
        std::vector<double> values(history.ordinary.size());
        std::ranges::transform(history.ordinary, values.begin(), &MetricHistory::Point::value);
        const auto show = [&](double value) {
            return std::isnan(value) ? "none" : show_quantity(value, history.unit);
        };
        constexpr double tenth = 0.1;
        table.rows.push_back(
            {history.rule.id, show(history.baseline.value_or(NAN)),
             show(values.empty() ? NAN : values.back()), show(median(values)),
             values.empty() ? "none"
                            : show(quantile(values, tenth)) + " to " + show(quantile(values, 1 - tenth)),
             std::to_string(values.size())});
    }
    return {.name = "other-metrics",
            .title = "The metrics without a plot",
            .caption = "Reruns, busy or incomplete nights and other profiles are left out.",
            .body = table};
}

Figure movements_table(std::span<const JointMovement> movements) {
    constexpr std::size_t most_rows = 8;
    Table table{
        .columns = {"Outcome", "When", "What moved", "From", "To", "Also moved", "What else changed"}};
    for (const auto& [when, first, coincidence, metrics] :
         movements.first(std::min(movements.size(), most_rows))) {
        table.rows.push_back({std::string(name_of(first.outcome)), when, capitalised(movement_clause(first)),
                              show_quantity(first.old_value.value(), first.unit),
                              show_quantity(first.new_value.value(), first.unit),
                              metrics > 1 ? show_count(metrics - 1, "metric") : "", coincidence});
        table.tones.push_back(first.outcome == Outcome::worse ? Tone::fair : Tone::good);
    }
    return {.name = "movements",
            .title = movements.size() > most_rows
                         ? fmt::format("The latest {} of {} lasting changes", most_rows, movements.size())
                         : show_count(std::ssize(movements), "lasting change"),
            .caption = "Newest first. Metrics that moved the same way on one night share a row.",
            .body = table,
            .lead = true};
}

Figure setup_table(std::span<const Night> nights, std::span<const SetupChange> setup_changes) {
    Table table{.columns = {"First night", "What", "From", "To"}};
    for (const SetupChange& change : setup_changes) {
        table.rows.push_back({date_of(nights[change.night]), change.what, change.from, change.to});
    }
    std::ranges::reverse(table.rows);
    return {.name = "setup-changes",
            .title = "What changed, newest first",
            .caption = "A driver is told by its library's SHA-256, whose start follows its version.",
            .body = table};
}

Figure nights_table(std::span<const Night> nights, const ReportLink& link) {
    Table table{.columns = {"Result", "Night (UTC)", "Run", "Verdict"}};
    for (auto night = nights.rbegin(); night != nights.rend() && table.rows.size() < most_night_rows;
         ++night) {
        if (std::string path = link(*night); !path.empty()) {
            table.links.push_back({table.rows.size(), 1, std::move(path)});
        }
        const bool imported = night->kind == NightKind::imported;
        table.rows.push_back({std::string(imported ? name_of(night->kind) : name_of(night->verdict.result)),
                              night->when, remarks_on(*night), night->verdict.headline});
        table.tones.push_back(tone_of(*night));
    }
    return {.name = "recent-nights",
            .title = "The latest runs, newest first",
            .caption = "Each time links to that night's report.",
            .body = table};
}

}  // namespace tickproof
