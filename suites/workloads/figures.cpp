#include <algorithm>

#include "workloads.hpp"

namespace tickproof::suites::workloads {
namespace {

std::string figure_name(const Program& program, const char* kind) {
    std::string name = fmt::format("workloads-{}-{}", program.name, kind);
    std::ranges::replace(name, '_', '-');
    return name;
}

Timeline::Lane stacked_lane(const Program& program, const Form& form, const Point& point,
                            bool events_trusted) {
    Timeline::Lane lane{
        .label = form.phrase,
        .group = fmt::format("{}: one host thread takes {}", program.show_size(point.size),
                             show_time(estimate_positive(point.host_ns).value)),
        .note = fmt::format("{} of {}", show_percent(point.coverage()), show_time(point.wall().value))};
    double from = 0;
    for (std::size_t index = 0; index < spellings(Cost{}).size(); ++index) {
        const auto cost = static_cast<Cost>(index);
        if (const double percent = 100 * point.share(cost); percent > 0) {
            lane.spans.push_back({from, from + percent, cost_label(cost, events_trusted)});
            from += percent;
        }
    }
    return lane;
}

}  // namespace

Figure breakdown_figure(const Program& program, const std::vector<Sweep>& sweeps, bool events_trusted) {
    const Sweep& right = sweeps.back();
    Timeline plot{.x = {"Share of the wall time", "%"}};
    for (const Point& shown : right) {
        if (&shown != &right.front() && &shown != &right.back()) {
            continue;
        }
        for (std::size_t form = 0; form < sweeps.size(); ++form) {
            if (const auto point = std::ranges::find(sweeps[form], shown.size, &Point::size);
                point != sweeps[form].end()) {
                plot.lanes.push_back(stacked_lane(program, program.forms[form], *point, events_trusted));
            }
        }
    }
    std::vector<std::string> clauses;
    for (const std::size_t form : {std::size_t{0}, sweeps.size() - 1}) {
        if (!sweeps[form].empty()) {
            clauses.push_back(fmt::format("{} when {}",
                                          cost_label(sweeps[form].back().bottleneck(), events_trusted),
                                          program.forms[form].phrase));
        }
    }
    return {.name = figure_name(program, "breakdown"),
            .title = fmt::format("{} at {}: the largest cost is {}", program.title,
                                 program.show_size(right.back().size), fmt::join(clauses, ", and ")),
            .caption =
                "Each bar stacks the measured parts of one form, at the smallest and the largest size. On "
                "its right: how much of the separately measured wall time they add up to.",
            .body = std::move(plot)};
}

Figure sweep_figure(const Program& program, const std::vector<Sweep>& sweeps, std::string title) {
    Panel panel{.y = {"Wall time", "ns", true}, .series = {{.name = "one host thread"}}};
    for (const Point& point : sweeps.back()) {
        add_point(panel.series.front(), static_cast<double>(point.size), estimate_positive(point.host_ns));
    }
    for (std::size_t form = 0; form < sweeps.size(); ++form) {
        Series series{.name = program.forms[form].phrase};
        for (const Point& point : sweeps[form]) {
            add_point(series, static_cast<double>(point.size), point.wall());
        }
        if (!series.x.empty()) {
            panel.series.push_back(std::move(series));
        }
    }
    return {.name = figure_name(program, "sweep"),
            .title = std::move(title),
            .caption =
                "From input in host memory to answer in host memory. The device wins where its line is "
                "below the host's. Bands are 95% intervals.",
            .body = SeriesPlot{.x = {program.size_label, "", true}, .panels = {std::move(panel)}}};
}

}  // namespace tickproof::suites::workloads
