#include <algorithm>

#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

constexpr double map_from_ns = 100;
constexpr double map_to_ns = 100 * millisecond;

Timeline::Lane trust_lane(const Accuracy& accuracy, Correction correction, std::string label) {
    Timeline::Lane lane{.label = std::move(label),
                        .group = accuracy.timer == "event" ? "Event timer" : "Host timer"};
    double from_ns = map_from_ns;
    const auto extend = [&](double to_ns, const std::string& grade, Tone tone) {
        to_ns = std::min(to_ns, map_to_ns);
        if (to_ns > from_ns) {
            lane.spans.push_back({std::exchange(from_ns, to_ns), to_ns, grade, tone});
        }
    };
    if (accuracy.untrusted) {
        extend(map_to_ns, "untrusted", Tone::bad);
        lane.note = "faulty timer";
        return lane;
    }
    const ErrorCurve& curve = correction == Correction::none ? accuracy.raw : accuracy.corrected;
    if (curve.empty()) {
        lane.note = accuracy.ladders.empty() ? "not measured" : "takes no time";
    } else {
        // The longest kernel is aimed at the map's end, and may fall a little short of it.
        const double longest_ns =
            curve.back().duration_ns > 0.8 * map_to_ns ? map_to_ns : curve.back().duration_ns;
        constexpr std::array tones{Tone::bad, Tone::poor, Tone::fair};
        std::string grade = "over 10%";
        lane.note = "none within 10%";
        for (std::size_t level = 0; level < tolerances.size(); ++level) {
            const std::optional<Estimate> shortest = shortest_within(curve, tolerances.at(level));
            extend(shortest ? shortest->value : longest_ns, grade, tones.at(level));
            grade = "within " + show_percent(tolerances.at(level));
            lane.note = shortest ? fmt::format("{} from {}", show_percent(tolerances.at(level)),
                                               show_time(shortest->value))
                                 : lane.note;
        }
        extend(longest_ns, grade, Tone::good);
    }
    extend(map_to_ns, "not measured", Tone::unknown);
    return lane;
}

std::string trust_title(const std::vector<Accuracy>& all, Correction correction) {
    std::vector<std::string> clauses;
    for (const Accuracy& accuracy : all) {
        if (accuracy.command != "kernel") {
            continue;
        }
        const auto shortest =
            shortest_within(correction == Correction::none ? accuracy.raw : accuracy.corrected, 0.01);
        const std::string reach =
            shortest ? "is within 1% from " + show_time(shortest->value) : "does not come within 1%";
        const bool unread = accuracy.ladders.empty();
        clauses.push_back(fmt::format("{} time {}", accuracy.timer,
                                      accuracy.untrusted ? "is faulty"
                                      : unread           ? "was not measured"
                                                         : reach));
    }
    return fmt::format("for kernels, {}", fmt::join(clauses, "; "));
}

Figure trust_map(const std::vector<Accuracy>& all, Correction correction) {
    const bool raw = correction == Correction::none;
    Timeline map{.x = {"True duration of the command", "ns", true}};
    for (const Accuracy& accuracy : all) {
        map.lanes.push_back(trust_lane(accuracy, correction, accuracy.command));
        if (raw && accuracy.command == "kernel") {
            map.lanes.push_back(trust_lane(accuracy, Correction::subtract_bias, "kernel, bias subtracted"));
        }
    }
    return {
        .name = raw ? "trust-map" : "trust-map-corrected",
        .title = (raw ? "Trust map: " : "With the bias subtracted, ") + trust_title(all, correction),
        .caption =
            "Find your command and its duration. The bar says how far a typical single reading lies from the "
            "truth, when each command is waited for.",
        .body = map,
        .lead = raw};
}

Series relative_error(const ErrorCurve& curve, std::string name) {
    Series series{.name = std::move(name)};
    for (const ErrorPoint& point : curve) {
        const double percent = 100 / point.duration_ns;
        const auto band =
            point.error_ns.interval.value_or(std::array{point.error_ns.value, point.error_ns.value});
        series.x.push_back(point.duration_ns);
        series.y.push_back(point.error_ns.value * percent);
        series.low.push_back(band[0] * percent);
        series.high.push_back(band[1] * percent);
    }
    return series;
}

Figure error_figure(const std::vector<Accuracy>& all) {
    Panel panel{.y = {"Error of a typical reading", "%", true}, .marks = {{1, "1%"}, {10, "10%"}}};
    for (const Accuracy& accuracy : all) {
        if (accuracy.command == "kernel" && !accuracy.raw.empty()) {
            panel.series.push_back(relative_error(accuracy.raw, accuracy.timer + " time"));
            panel.series.push_back(
                relative_error(accuracy.corrected, accuracy.timer + " time, bias subtracted"));
        }
    }
    return {
        .name = "timers-error",
        .title = "The shorter the kernel, the larger the share of a reading that is error",
        .caption =
            "A line that falls straight is a fixed error. Where it crosses 1% is the floor. Bands are 95% "
            "intervals over processes.",
        .body = SeriesPlot{.x = {"True duration of the kernel", "ns", true}, .panels = {panel}}};
}

Figure bias_figure(const std::vector<Accuracy>& all) {
    Intervals plot{.x = {"Bias", "ns"}};
    const auto add = [&plot](std::string label, const Accuracy& accuracy,
                             const std::vector<double>& per_process) {
        if (!per_process.empty()) {
            const Estimate bias = estimate(per_process);
            plot.rows.push_back({std::move(label), accuracy.timer + " time", bias.value, bias.interval});
        }
    };
    for (const Accuracy& accuracy : all) {
        add("kernel, by its own clock", accuracy, accuracy.own_clock_bias_ns);
        add(accuracy.command == "kernel" ? "kernel, by the chain" : accuracy.command, accuracy,
            accuracy.chain_bias_ns);
    }
    const auto largest = std::ranges::max_element(plot.rows, {}, &Intervals::Row::value);
    return {.name = "timers-bias",
            .title = largest == plot.rows.end()
                         ? "No bias was measured"
                         : fmt::format("Every reading carries a fixed bias, of up to {}",
                                       show_time(largest->value)),
            .caption =
                "What a timer reads beyond the work itself, with 95% intervals. Where kernels have two rows, "
                "those are "
                "independent methods, and should agree.",
            .body = plot};
}

}  // namespace

std::vector<Figure> accuracy_figures(const std::vector<Accuracy>& all) {
    if (std::ranges::all_of(all, [](const Accuracy& accuracy) { return accuracy.ladders.empty(); })) {
        return {};
    }
    std::vector<Figure> figures{trust_map(all, Correction::none), trust_map(all, Correction::subtract_bias),
                                bias_figure(all)};
    if (std::optional<Figure> table = error_table(all)) {
        figures.insert(figures.begin(), std::move(*table));
        figures.push_back(error_figure(all));
    }
    return figures;
}

}  // namespace tickproof::suites::timers
