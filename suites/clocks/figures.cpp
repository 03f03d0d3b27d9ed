#include <algorithm>

#include "clocks.hpp"

namespace tickproof::suites::clocks {
namespace {

void draw_costs(std::span<const Evidence> clocks, std::vector<Figure>& figures) {
    Intervals plot{.x = {"Time", "ns", true}};
    std::vector<double> costs_ns;
    for (const Evidence& evidence : clocks) {
        const std::string label(evidence.clock.label);
        if (!evidence.cost_ns.empty()) {
            const Estimate cost = estimate_positive(evidence.cost_ns);
            costs_ns.push_back(cost.value);
            plot.rows.push_back({label, "Cost of a read", cost.value, cost.interval});
        }
        if (!evidence.tick_ns.empty()) {
            plot.rows.push_back({label, "Real tick", median(evidence.tick_ns)});
        }
    }
    if (!costs_ns.empty()) {
        figures.push_back({.name = "clocks-cost-and-tick",
                           .title = fmt::format("Reading a host clock costs from {} to {}",
                                                show_time(minimum(costs_ns)), show_time(maximum(costs_ns))),
                           .caption =
                               "Further left is better. An interval is uncertain by about one read and "
                               "one tick. Bars are 95% intervals over processes.",
                           .body = std::move(plot)});
    }
}

void draw_crossings(std::span<const Evidence> clocks, std::vector<Figure>& figures) {
    Intervals plot{.x = {"Later reading minus earlier reading", "ns"},
                   .marks = {{0, "left of this is backwards"}}};
    for (const Evidence& evidence : clocks) {
        if (!evidence.crossings.empty()) {
            const Crossing worst = std::ranges::min(evidence.crossings, {}, &Crossing::least_step_ns);
            plot.rows.push_back({.label = std::string(evidence.clock.label), .value = worst.least_step_ns});
        }
    }
    if (plot.rows.empty()) {
        return;
    }
    const Intervals::Row least = std::ranges::min(plot.rows, {}, &Intervals::Row::value);
    figures.push_back(
        {.name = "clocks-across-cpus",
         .title = least.value < 0
                      ? fmt::format("{} goes back by {} between CPUs", least.label, show_time(-least.value))
                      : "No clock went back when a reading passed between CPUs",
         .caption = "One thread reads the clock and signals another CPU, which reads it again. Each point is "
                    "the smallest step seen. An offset shorter than the signal's journey cannot show.",
         .body = std::move(plot)});
}

void draw_courses(std::span<const Evidence> clocks, std::vector<Figure>& figures) {
    Panel panel{.y = {"Ahead of the raw clock", "ns"}};
    double furthest_ns = 0;
    double longest_ns = 0;
    for (const Evidence& evidence : clocks) {
        const Course& course = evidence.course;
        const Kind kind = evidence.clock.kind;
        if (kind == Kind::reference || kind == Kind::per_thread || course.ahead_ns.empty()) {
            continue;
        }
        panel.series.push_back({std::string(evidence.clock.label), course.elapsed_ns, course.ahead_ns});
        furthest_ns = std::max({furthest_ns, maximum(course.ahead_ns), -minimum(course.ahead_ns)});
        longest_ns = std::max(longest_ns, course.elapsed_ns.back());
    }
    if (!panel.series.empty()) {
        figures.push_back(
            {.name = "clocks-drift",
             .title = fmt::format("The clocks part from the raw clock by up to {} in {}",
                                  show_time(furthest_ns), show_time(longest_ns)),
             .caption =
                 "One process for each clock. A slope is drift and a jump is a step. The TSC is scaled "
                 "by its own mean rate, so only a bend counts. Clocks that share one oscillator can "
                 "agree and all be wrong.",
             .body = SeriesPlot{.x = {"Time by the raw clock", "ns"}, .panels = {std::move(panel)}}});
    }
}

}  // namespace

std::vector<Figure> draw(std::span<const Evidence> clocks) {
    std::vector<Figure> figures;
    draw_costs(clocks, figures);
    draw_crossings(clocks, figures);
    draw_courses(clocks, figures);
    return figures;
}

}  // namespace tickproof::suites::clocks
