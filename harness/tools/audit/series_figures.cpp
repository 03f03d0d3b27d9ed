#include "tools/audit/series_figures.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tickproof {
namespace {

constexpr std::size_t most_drawn_points = 600;
constexpr std::size_t most_drawn_processes = 6;

std::span<const SeriesTraits> drawn_of(std::span<const SeriesTraits> processes) {
    return processes.first(std::min(processes.size(), most_drawn_processes));
}

std::string process_label(std::size_t index, std::size_t count) {
    return count == 1 ? "Samples" : fmt::format("File {}", index + 1);
}

std::string note_on_undrawn(std::size_t count) {
    return count > most_drawn_processes
               ? fmt::format(" The first {} of {} files are drawn.", most_drawn_processes, count)
               : "";
}

Axis timing_axis(const std::string& unit) {
    return {.label = unit.empty() ? "Value, in the file's unit" : "Time", .unit = unit};
}

Series line_of(const SeriesTraits& traits, std::string name) {
    Series line{.name = std::move(name)};
    for (const Values block : blocks_of(traits.values, most_drawn_points)) {
        line.x.push_back(static_cast<double>(
            traits.positions[static_cast<std::size_t>(block.data() - traits.values.data())]));
        line.y.push_back(median(block));
        if (traits.values.size() > most_drawn_points) {
            line.low.push_back(quantile(block, 0.05));
            line.high.push_back(quantile(block, 0.95));
        }
    }
    return line;
}

// Of too many, the highest of each stretch.
void add_outlier_points(const SeriesTraits& traits, Series& points) {
    std::vector<double> values;
    values.reserve(traits.outliers.size());
    for (const std::size_t index : traits.outliers) {
        values.push_back(traits.values[index]);
    }
    for (const Values block : blocks_of(values, most_drawn_points)) {
        const double* const highest = &*std::ranges::max_element(block);
        points.x.push_back(static_cast<double>(
            traits.positions[traits.outliers[static_cast<std::size_t>(highest - values.data())]]));
        points.y.push_back(*highest);
    }
}

}  // namespace

Figure run_chart(std::span<const SeriesTraits> processes, const std::string& unit, std::string title) {
    constexpr double log_range = 20;
    constexpr std::size_t most_marks = 6;
    Panel panel{.y = timing_axis(unit)};
    Series points{.name = "Outliers", .joined = false};
    double lowest = longest_timing;
    double highest = 0;
    for (const SeriesTraits& traits : drawn_of(processes)) {
        panel.series.push_back(line_of(traits, process_label(panel.series.size(), processes.size())));
        add_outlier_points(traits, points);
        lowest = std::min(lowest, minimum(traits.values));
        highest = std::max(highest, maximum(traits.values));
    }
    panel.y.log = lowest > 0 && highest > log_range * lowest;
    const SeriesTraits& first = processes.front();
    const bool in_blocks = !panel.series.front().low.empty();
    if (!points.x.empty()) {
        panel.series.push_back(std::move(points));
    }
    SeriesPlot plot{.x = {.label = "Sample"}, .panels = {std::move(panel)}};
    if (processes.size() == 1 && first.warmup > 0) {
        plot.marks.push_back({static_cast<double>(first.positions[first.warmup]), "warm"});
    }
    if (processes.size() == 1 && first.steps.size() <= most_marks) {
        for (const LevelStep& step : first.steps) {
            plot.marks.push_back({static_cast<double>(first.positions[step.at]), "change"});
        }
    }
    return {.name = "series-run",
            .title = std::move(title),
            .caption = fmt::format(
                "The samples in the order taken, counted from 0. A steady series is level.{}{}",
                in_blocks ? " The line is the median of neighbours, and the band holds 90% of them." : "",
                note_on_undrawn(processes.size())),
            .body = std::move(plot)};
}

Figure steady_distribution(std::span<const SeriesTraits> processes, const std::string& unit,
                           std::string title) {
    Distribution plot{.x = timing_axis(unit)};
    for (const SeriesTraits& traits : drawn_of(processes)) {
        std::vector<double> sorted(traits.steady().begin(), traits.steady().end());
        std::ranges::sort(sorted);
        Distribution::Group group{.name = process_label(plot.groups.size(), processes.size())};
        for (const Values block : blocks_of(sorted, most_drawn_points)) {
            group.values.push_back(block[block.size() / 2]);
        }
        plot.groups.push_back(std::move(group));
    }
    return {.name = "series-distribution",
            .title = std::move(title),
            .caption = fmt::format("The samples after any warm-up; of a long series, {} evenly spaced "
                                   "quantiles. One narrow heap is best.{}",
                                   most_drawn_points, note_on_undrawn(processes.size())),
            .body = std::move(plot)};
}

}  // namespace tickproof
