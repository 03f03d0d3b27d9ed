#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

constexpr double map_from_ns = 100;
constexpr double map_to_ns = 100 * millisecond;

bool is_named_in_titles(const Accuracy& accuracy) {
    return accuracy.of_kernels() && accuracy.timer.times_every_command();
}

Timeline::Lane trust_lane(const Accuracy& accuracy, Correction correction, std::string label) {
    Timeline::Lane lane{.label = std::move(label), .group = accuracy.timer.title};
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
        lane.note = accuracy.ladders.empty() ? "not measured" : "flat with size";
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
    for (const Accuracy& accuracy : all | std::views::filter(is_named_in_titles)) {
        const auto shortest =
            shortest_within(correction == Correction::none ? accuracy.raw : accuracy.corrected, 0.01);
        const std::string reach =
            shortest ? "is within 1% from " + show_time(shortest->value) : "does not come within 1%";
        clauses.push_back(fmt::format("{} time {}", accuracy.timer.words,
                                      accuracy.untrusted         ? "is faulty"
                                      : accuracy.ladders.empty() ? "was not measured"
                                                                 : reach));
    }
    return fmt::format("for kernels, {}", fmt::join(clauses, "; "));
}

Figure trust_map(const std::vector<Accuracy>& all, Correction correction) {
    const bool raw = correction == Correction::none;
    Timeline map{.x = {"True duration of the command", "ns", true}};
    for (const Accuracy& accuracy : all) {
        map.lanes.push_back(trust_lane(accuracy, correction, accuracy.command));
        if (raw && accuracy.of_kernels()) {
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
        if (accuracy.of_kernels() && !accuracy.raw.empty()) {
            panel.series.push_back(relative_error(accuracy.raw, accuracy.timer.words + " time"));
        }
        // Of CUDA's five timers, a second line each would hide the first.
        if (is_named_in_titles(accuracy) && !accuracy.raw.empty()) {
            panel.series.push_back(
                relative_error(accuracy.corrected, accuracy.timer.words + " time, bias subtracted"));
        }
    }
    return {.name = "timers-error",
            .title = "The shorter the kernel, the larger the share of a reading that is error",
            .caption =
                "A line that falls straight is a fixed error. Kernels beyond where it crosses 1% read within "
                "1%. Bands are 95% intervals over processes.",
            .body = SeriesPlot{.x = {"True duration of the kernel", "ns", true}, .panels = {panel}}};
}

Figure bias_figure(const std::vector<Accuracy>& all) {
    Intervals plot{.x = {"Bias", "ns"}};
    const auto add = [&plot](std::string label, const Accuracy& accuracy,
                             const std::vector<double>& per_process) {
        if (!per_process.empty()) {
            const Estimate bias = estimate(per_process);
            plot.rows.push_back(
                {std::move(label), accuracy.timer.words + " time", bias.value, bias.interval});
        }
    };
    for (const Accuracy& accuracy : all) {
        add("kernel, by its own clock", accuracy, accuracy.own_clock_bias_ns);
        add(accuracy.of_kernels() ? "kernel, by the chain" : accuracy.command, accuracy,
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
                "those are independent methods, and should agree.",
            .body = plot};
}

// As many as fit in 80 columns.
constexpr std::array tabled_durations_ns{5e3, 10e3, 20e3, 50e3, 100e3, 1e6, 10e6};
// The trust map's middle grade.
constexpr double usable_error = 0.05;

std::vector<std::string> error_row(std::string label, const ErrorCurve& curve) {
    std::vector<std::string> row{std::move(label)};
    row.reserve(1 + tabled_durations_ns.size());
    for (const double duration_ns : tabled_durations_ns) {
        const std::optional<double> error = error_at(curve, duration_ns);
        row.push_back(error ? show_rough_percent(*error) : "-");
    }
    return row;
}

std::string answer_of(const Accuracy& accuracy) {
    const std::optional<double> raw = error_at(accuracy.raw, short_kernel_ns);
    const std::optional<double> corrected = error_at(accuracy.corrected, short_kernel_ns);
    if (!raw || !corrected) {
        return accuracy.untrusted ? "no, it is faulty" : "not measured";
    }
    if (*raw <= usable_error) {
        return "yes";
    }
    return *corrected <= usable_error ? "no, unless its bias is subtracted" : "no";
}

// The error to expect of a kernel's reading, at round durations. Empty when no kernel was read.
std::optional<Figure> error_table(const std::vector<Accuracy>& all) {
    Table table{.columns = {"Typical error at"}};
    std::ranges::transform(tabled_durations_ns, std::back_inserter(table.columns), show_time);
    std::vector<std::string> answers;
    for (const Accuracy& accuracy : all | std::views::filter(&Accuracy::of_kernels)) {
        if (is_named_in_titles(accuracy) ||
            error_at(accuracy.raw, short_kernel_ns).value_or(INFINITY) <= usable_error) {
            answers.push_back(fmt::format("{} time: {}", accuracy.timer.words, answer_of(accuracy)));
        }
        if (!accuracy.raw.empty()) {
            table.rows.push_back(error_row(accuracy.timer.words + " time", accuracy.raw));
            table.rows.push_back(
                error_row(accuracy.timer.words + " time, bias subtracted", accuracy.corrected));
        }
    }
    if (table.rows.empty()) {
        return std::nullopt;
    }
    return Figure{.name = "timers-error-table",
                  .title = fmt::format("Can a {} timing be trusted to {}? By {}.", show_time(short_kernel_ns),
                                       show_percent(usable_error), fmt::join(answers, ". By ")),
                  .caption =
                      "How far a typical single reading of a kernel lies from its true duration, "
                      "interpolated between the lengths measured. Other lengths get a dash.",
                  .body = std::move(table),
                  .lead = true};
}

// Every timer and command in one table.
Figure floor_table(const std::vector<Accuracy>& all) {
    Table table{
        .columns = {"Timing", "Bias", "Scatter", "10% from", "5% from", "1% from", "1%, bias subtracted"}};
    const auto floor_of = [](const ErrorCurve& curve, double tolerance) {
        const std::optional<Estimate> shortest = shortest_within(curve, tolerance);
        return shortest ? show_time(shortest->value) : "-";
    };
    for (const Accuracy& accuracy : all) {
        if (accuracy.ladders.empty()) {
            continue;
        }
        std::vector<std::string>& row = table.rows.emplace_back();
        row = {fmt::format("{}, {} time", accuracy.command, accuracy.timer.words),
               show_time(accuracy.bias().value), show_scatter(estimate_positive(accuracy.noise_ns).value)};
        for (const double tolerance : tolerances) {
            row.push_back(floor_of(accuracy.raw, tolerance));
        }
        row.push_back(floor_of(accuracy.corrected, tolerances.back()));
    }
    return {
        .name = "timers-floor-table",
        .title = "The shortest command that each timer reads within 10%, 5% and 1%",
        .caption =
            "These are the trust map's numbers. A dash means that no duration measured was read that well.",
        .body = std::move(table)};
}

}  // namespace

std::optional<double> error_at(const ErrorCurve& curve, double duration_ns) {
    const auto above = std::ranges::upper_bound(curve, duration_ns, {}, &ErrorPoint::duration_ns);
    if (above == curve.begin() || above == curve.end()) {
        return std::nullopt;
    }
    const ErrorPoint& below = *std::prev(above);
    const double share =
        std::log(duration_ns / below.duration_ns) / std::log(above->duration_ns / below.duration_ns);
    return std::pow(below.error_ns.value, 1 - share) * std::pow(above->error_ns.value, share) / duration_ns;
}

std::vector<Figure> accuracy_figures(const std::vector<Accuracy>& all) {
    if (std::ranges::all_of(all, [](const Accuracy& accuracy) { return accuracy.ladders.empty(); })) {
        return {};
    }
    std::vector<Figure> figures{trust_map(all, Correction::none), floor_table(all),
                                trust_map(all, Correction::subtract_bias), bias_figure(all)};
    if (std::optional<Figure> table = error_table(all)) {
        figures.insert(figures.begin() + 1, std::move(*table));
        figures.push_back(error_figure(all));
    }
    return figures;
}

}  // namespace tickproof::suites::timers
