#include "tools/audit/series_patterns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/units.hpp"
#include "tools/audit/series_figures.hpp"

namespace tickproof {
namespace {

constexpr double widest_trusted_spread = 0.05;
constexpr double coarsest_trusted_tick = 0.01;  // the project's measure of a good reading
constexpr std::int64_t most_listed_indices = 1000;
constexpr std::int64_t most_spoken_indices = 5;

using Processes = std::span<const SeriesTraits>;

template <typename Measure>
double median_over(Processes processes, Measure measure) {
    std::vector<double> values;
    for (const SeriesTraits& traits : processes) {
        values.push_back(measure(traits));
    }
    return median(values);
}

// Where samples stand in the files, which are numbered from 1.
struct SamplePlaces {
    std::vector<std::int64_t> indices;
    std::vector<std::int64_t> files;
    std::vector<std::string> first_few;  // as "4", or as "1:4" for several files
    std::int64_t count = 0;

    void add(Processes processes, const SeriesTraits& traits, std::size_t index) {
        if (++count > most_listed_indices) {
            return;
        }
        indices.push_back(static_cast<std::int64_t>(traits.positions[index]));
        files.push_back(&traits - processes.data() + 1);
        if (count <= most_spoken_indices) {
            const std::string file = processes.size() > 1 ? fmt::format("{}:", files.back()) : "";
            first_few.push_back(file + std::to_string(indices.back()));
        }
    }
    std::map<std::string, Detail> details() const { return {{"indices", indices}, {"files", files}}; }
    std::string spoken() const {
        return fmt::format("{} {}{}", count == 1 ? "index" : "indices", fmt::join(first_few, ", "),
                           count > most_spoken_indices ? " and more" : "");
    }
};

SeriesShape common_shape(Processes processes) {
    if (processes.size() == 1) {
        return *processes.front().shape;
    }
    std::vector<std::vector<double>> series;
    for (const SeriesTraits& traits : processes) {
        series.push_back(traits.values);
    }
    return classify_replicates(series).value_or(SeriesShape{});
}

Finding class_finding(Processes processes, const std::string& unit) {
    const SeriesShape shape = common_shape(processes);
    const std::string early = show_quantity(shape.early, unit);
    const std::string late = show_quantity(shape.late, unit);
    Finding finding{.id = "warmup/class", .verdict = Grade::limited, .unit = "samples", .key = true};
    finding.details["class"] = std::string(name_of(shape.kind));
    if (shape.discard) {
        finding.value = static_cast<double>(*shape.discard);
    }
    switch (shape.kind) {
        case SeriesClass::flat:
            finding.verdict = Grade::trusted;
            finding.summary = fmt::format("The series is flat, at {}.", late);
            break;
        case SeriesClass::warmup: {
            const std::string count =
                show_count(static_cast<std::int64_t>(shape.discard.value_or(0)), "sample");
            finding.summary = fmt::format("The series warms up for {}, from {} to {}.", count, early, late);
            finding.remedy = fmt::format("Discard the first {}.", count);
            break;
        }
        case SeriesClass::slowdown:
            finding.summary = fmt::format("The series slows down, from {} to {}.", early, late);
            finding.remedy =
                "Look for throttling, a leak or a growing queue; discarding early samples will not help.";
            break;
        case SeriesClass::no_steady_state:
            finding.summary =
                fmt::format("The series has no steady state: it begins at {} and ends at {}.", early, late);
            finding.remedy = "Run for longer on a quieter machine, and do not quote one figure for it.";
            break;
    }
    finding.figures.push_back(
        run_chart(processes, unit, finding.summary.substr(0, finding.summary.size() - 1)));
    return finding;
}

Finding spread_finding(Processes processes, const std::string& unit, double level) {
    if (!(level > 0)) {
        return not_measured("series/spread", "The median is 0, so the spread is no share of it.");
    }
    // Deciles, because a second mode or a coarse tick hides from the median deviation.
    constexpr double normal_decile_range = 2.563;
    const double spread =
        median_over(processes,
                    [](const SeriesTraits& traits) {
                        return quantile(traits.steady(), 0.9) - quantile(traits.steady(), 0.1);
                    }) /
        normal_decile_range / level;
    const bool wide = spread > widest_trusted_spread;
    const std::string title = fmt::format("Single samples scatter by {} of the median", show_percent(spread));
    return {.id = "series/spread",
            .verdict = wide ? Grade::limited : Grade::trusted,
            .value = 100 * spread,
            .unit = "%",
            .summary = title + ".",
            .remedy = wide ? "Quote the median of many samples, and quieten the machine." : "",
            .key = wide,
            .figures = {steady_distribution(processes, unit, title)}};
}

Finding modes_finding(Processes processes, const std::string& unit) {
    std::vector<std::vector<TimingMode>> found;
    for (const SeriesTraits& traits : processes) {
        if (!traits.modes.empty()) {
            found.push_back(traits.modes);
        }
    }
    if (found.empty()) {
        return not_measured("series/modes", "Modes need 30 positive samples after the warm-up.");
    }
    std::ranges::stable_sort(found, {}, [](const auto& modes) { return modes.size(); });
    const std::vector<TimingMode>& modes = found[(found.size() - 1) / 2];
    if (modes.size() == 1) {
        return {.id = "series/modes", .value = 1, .summary = "The samples gather around 1 value."};
    }
    std::vector<std::string> parts;
    parts.reserve(modes.size());
    for (const TimingMode& mode : modes) {
        parts.push_back(fmt::format("{} ({})", show_quantity(mode.centre, unit), show_percent(mode.share)));
    }
    return {.id = "series/modes",
            .verdict = Grade::limited,
            .value = static_cast<double>(modes.size()),
            .summary =
                fmt::format("The samples gather around {} values: {}.", modes.size(), fmt::join(parts, ", ")),
            .remedy = "Report each mode: a median jumps between them, and a mean matches none.",
            .key = true};
}

Finding outliers_finding(Processes processes) {
    SamplePlaces places;
    for (const SeriesTraits& traits : processes) {
        for (const std::size_t index : traits.outliers) {
            places.add(processes, traits, index);
        }
    }
    Finding finding{.id = "series/outliers",
                    .value = static_cast<double>(places.count),
                    .unit = "samples",
                    .summary = "No sample lies far from its level.",
                    .details = places.details()};
    if (places.count > 0) {
        finding.verdict = Grade::limited;
        finding.key = true;
        finding.summary =
            fmt::format("The series has {}, at {}.", show_count(places.count, "outlier"), places.spoken());
        finding.remedy = "Outliers are kept. They move a mean, so quote the median.";
    }
    return finding;
}

Finding changes_finding(Processes processes, const std::string& unit) {
    SamplePlaces places;
    LevelStep largest;
    for (const SeriesTraits& traits : processes) {
        for (const LevelStep& step : traits.steps) {
            places.add(processes, traits, step.at);
            largest = std::abs(step.after - step.before) > std::abs(largest.after - largest.before) ? step
                                                                                                    : largest;
        }
    }
    Finding finding{.id = "series/changes",
                    .value = static_cast<double>(places.count),
                    .unit = "changes",
                    .summary = "The level never steps by 2% or more after any warm-up.",
                    .details = places.details()};
    if (places.count > 0) {
        finding.verdict = Grade::limited;
        finding.key = true;
        finding.summary = fmt::format("The level changes at {}, {}from {} to {}.", places.spoken(),
                                      places.count > 1 ? "at most " : "", show_quantity(largest.before, unit),
                                      show_quantity(largest.after, unit));
        finding.remedy = "Find what happened there, and summarise each level apart.";
    }
    return finding;
}

Finding stall_finding(Processes processes, const std::string& unit) {
    Sightings sightings;
    for (const SeriesTraits& traits : processes) {
        sightings.push_back(traits.stalls);
    }
    // A file has one condition, which stands for both.
    const std::optional<Recurrence> stall = common_recurrence(sightings, sightings);
    if (!stall) {
        return {.id = "stalls/period",
                .unit = "samples",
                .summary = fmt::format("No stall recurs regularly, {} times or more.", fewest_cycles)};
    }
    return {.id = "stalls/period",
            .verdict = Grade::limited,
            .value = stall->period,
            .unit = "samples",
            .summary = fmt::format("One sample in {} stalls, for {} more.", show_number(stall->period),
                                   show_quantity(stall->excess, unit)),
            .remedy = "A median hides this cost. For throughput, average over whole periods.",
            .key = true};
}

Finding tick_finding(Processes processes, const std::string& unit, double level) {
    if (std::ranges::all_of(
            processes, [](const auto& traits) { return minimum(traits.values) == maximum(traits.values); })) {
        return not_measured("series/tick", "The values never differ, so they show no step.");
    }
    const double tick =
        median_over(processes, [](const SeriesTraits& traits) { return traits.tick.value_or(0); });
    if (tick == 0) {
        return {.id = "series/tick", .unit = unit, .summary = "The values show no step of a clock."};
    }
    const bool coarse = tick > coarsest_trusted_tick * level;
    return {.id = "series/tick",
            .verdict = coarse ? Grade::limited : Grade::trusted,
            .value = tick,
            .unit = unit,
            .summary = fmt::format("The values come in steps of {}, {} 1% of the median.",
                                   show_quantity(tick, unit), coarse ? "more than" : "within"),
            .remedy = coarse ? "Time more work in each sample, use a finer clock, or save more digits." : "",
            .key = coarse};
}

}  // namespace

Findings judge_patterns(Processes processes, const std::string& unit) {
    const double level =
        median_over(processes, [](const SeriesTraits& traits) { return median(traits.steady()); });
    return {class_finding(processes, unit),      spread_finding(processes, unit, level),
            modes_finding(processes, unit),      outliers_finding(processes),
            changes_finding(processes, unit),    stall_finding(processes, unit),
            tick_finding(processes, unit, level)};
}

}  // namespace tickproof
