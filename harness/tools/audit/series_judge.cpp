#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <span>
#include <utility>

#include "judge/series/traits.hpp"
#include "model/units.hpp"
#include "stats/estimate.hpp"
#include "suite/suite.hpp"
#include "tools/audit/judges.hpp"
#include "tools/audit/series_figures.hpp"

namespace tickproof {
namespace {

// With fewer, Student's interval is over 1.6 times as wide.
constexpr std::size_t fewest_trusted_processes = 5;
constexpr double widest_trusted_spread = 0.05;
constexpr double coarsest_trusted_tick = 0.01;  // the project's measure of a good reading
constexpr std::int64_t most_listed_indices = 1000;
constexpr std::int64_t most_spoken_indices = 5;

using Processes = std::span<const SeriesTraits>;

// Rounding can make a steady timing constant, but not to four digits.
bool has_fine_digits(double value) {
    return std::strtod(fmt::format("{:.2e}", value).c_str(), nullptr) !=
           std::strtod(fmt::format("{:.11e}", value).c_str(), nullptr);
}

std::optional<Finding> impossible_values(const AuditedSeries& series) {
    std::int64_t count = 0;
    std::string first;
    for (const std::vector<double>& values : series.processes) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (!std::isnan(values[index]) && !is_possible_timing(values[index]) && count++ == 0) {
                const std::string file =
                    series.processes.size() > 1
                        ? fmt::format(" of file {}", &values - series.processes.data() + 1)
                        : "";
                first = fmt::format("{:g}{}{} at index {}{}", values[index], series.unit.empty() ? "" : " ",
                                    series.unit, index, file);
            }
        }
    }
    if (count == 0) {
        return std::nullopt;
    }
    return Finding{.verdict = Grade::untrusted,
                   .fault = Fault::impossible,
                   .value = static_cast<double>(count),
                   .summary = fmt::format("The series has {}, negative or endless; the first is {}.",
                                          show_count(count, "impossible value"), first),
                   .remedy = "Use a monotonic clock, and check the subtraction for a wrap."};
}

std::optional<Finding> constant_values(const SeriesTraits& traits, const std::string& unit) {
    if (!traits.shape || minimum(traits.values) != maximum(traits.values)) {
        return std::nullopt;
    }
    const double value = traits.values.front();
    const bool proven = value == 0 || has_fine_digits(value);
    return Finding{.verdict = Grade::untrusted,
                   .fault = proven ? std::optional(Fault::missing) : std::nullopt,
                   .value = static_cast<double>(traits.values.size()),
                   .summary = fmt::format(
                       "All {} read exactly {}, so {}.", show_count(std::ssize(traits.values), "sample"),
                       show_quantity(value, unit),
                       proven ? "the timer did not measure them" : "the timer is stuck or too coarse"),
                   .remedy = "Check that the timer runs, and time more work in each sample."};
}

// Not for a median of exactly zero, which a coarse timer gives too.
bool is_below_a_cycle(const AuditedSeries& series, double level) {
    return series.unit == "ns" && level > 0 && level < series.least_ns;
}

Finding values_finding(const AuditedSeries& series, Processes processes) {
    std::optional<Finding> bad = impossible_values(series);
    std::int64_t usable = 0;
    std::int64_t given = 0;
    for (std::size_t index = 0; index < processes.size(); ++index) {
        usable += std::ssize(processes[index].values);
        given += std::ssize(series.processes[index]);
        if (const auto constant = constant_values(processes[index], series.unit);
            constant && !(bad && bad->fault)) {
            bad = constant;
        }
    }
    Finding finding{.value = 0,
                    .summary = fmt::format("No impossible value is among {}.", show_count(usable, "sample"))};
    if (bad && series.may_be_constant && bad->fault != Fault::impossible) {
        finding = {
            .verdict = Grade::limited,
            .value = bad->value,
            .summary =
                "Every duration is the same, so the profiler's clock is too coarse to show how they vary."};
    } else if (bad) {
        finding = *bad;
    } else if (given > usable) {
        finding = {.verdict = Grade::limited,
                   .value = static_cast<double>(given - usable),
                   .summary = fmt::format("NaN stands for {} of {}, which the other findings leave out.",
                                          given - usable, show_count(given, "value")),
                   .remedy = "Find why those timings are missing: the rest may not be typical."};
    } else if (usable == 0) {
        finding = not_measured({}, "The series has no values.");
    }
    finding.id = "series/values";
    finding.unit = "samples";
    finding.key = finding.verdict != Grade::trusted;
    finding.details["samples"] = static_cast<double>(usable);
    return finding;
}

Finding level_finding(const Estimate& level, const std::string& unit) {
    if (level.per_process.empty()) {
        return not_measured("series/median", "No sample is usable.");
    }
    const std::string range =
        level.interval
            ? fmt::format(", between {} and {} over {} processes", show_quantity((*level.interval)[0], unit),
                          show_quantity((*level.interval)[1], unit), level.per_process.size())
            : "";
    Finding finding{.id = "series/median",
                    .value = level.value,
                    .unit = unit,
                    .interval = level.interval,
                    .summary = fmt::format("The median is {}{}{}.", show_quantity(level.value, unit),
                                           unit.empty() ? " in the file's own unit" : "", range),
                    .key = true,
                    .per_process = level.per_process};
    if (!level.interval) {
        finding.summary += " It takes several files to give an interval.";
        leave_undecided(finding);
    }
    return finding;
}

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
    std::vector<std::string> first_few;  // as "4", or as "4 of file 1" for several files
    std::int64_t count = 0;

    void add(Processes processes, const SeriesTraits& traits, std::size_t index) {
        if (++count > most_listed_indices) {
            return;
        }
        indices.push_back(static_cast<std::int64_t>(traits.positions[index]));
        files.push_back(&traits - processes.data() + 1);
        if (count <= most_spoken_indices) {
            const std::string file = processes.size() > 1 ? fmt::format(" of file {}", files.back()) : "";
            first_few.push_back(std::to_string(indices.back()) + file);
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
    const std::string claim = describe_shape("Timings", shape, unit);
    Finding finding = grade_shape("warmup/class", claim, shape);
    finding.unit = "samples";
    if (shape.discard) {
        finding.value = static_cast<double>(*shape.discard);
    }
    finding.figures = {run_chart(processes, unit, claim)};
    return finding;
}

Finding spread_finding(Processes processes, const std::string& unit, double level) {
    if (!(level > 0)) {
        return not_measured("series/spread", "The median is 0, so the spread is no share of it.");
    }
    const double spread =
        median_over(processes, [](const SeriesTraits& traits) { return decile_spread(traits.steady()); }) /
        level;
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
    std::vector<std::vector<TimingMode>> by_process(processes.size());
    std::ranges::transform(processes, by_process.begin(), &SeriesTraits::modes);
    const std::vector<TimingMode> modes = common_modes(std::move(by_process));
    return modes.empty() ? not_measured("series/modes", "Modes need 30 positive samples after the warm-up.")
                         : grade_modes("series/modes", modes, unit);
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

struct SeriesFindings {
    Finding values;
    Finding level;
    Finding shape;
    Findings patterns;  // none when the shape is not measured
};

SeriesFindings examine_series(const AuditedSeries& series) {
    const std::string& unit = series.unit;
    std::vector<SeriesTraits> processes;
    std::vector<double> medians;
    for (const std::vector<double>& values : series.processes) {
        processes.push_back(traits_of(values));
        if (!processes.back().values.empty()) {
            medians.push_back(median(processes.back().steady()));
        }
    }
    SeriesFindings found{.values = values_finding(series, processes),
                         .level = level_finding(estimate_positive(medians), unit)};
    if (found.values.verdict == Grade::untrusted && found.level.value) {
        found.level.verdict = Grade::untrusted;
    }
    if (std::ranges::any_of(medians, [&](double level) { return is_below_a_cycle(series, level); })) {
        found.level.verdict = Grade::untrusted;
        found.level.summary += " That is far below one cycle, so no work was timed.";
        found.level.remedy = against_optimised_away;
    }
    const auto too_short = std::erase_if(processes, [](const SeriesTraits& traits) { return !traits.shape; });
    if (processes.empty()) {
        found.shape =
            not_measured("warmup/class",
                         fmt::format("Warm-up, spread and outliers need {} samples from one process.",
                                     fewest_runs_to_classify),
                         "Take more samples.");
        found.shape.key = true;
        return found;
    }
    found.shape = class_finding(processes, unit);
    found.shape.details["files_too_short"] = static_cast<double>(too_short);
    const double level =
        median_over(processes, [](const SeriesTraits& traits) { return median(traits.steady()); });
    found.patterns = {spread_finding(processes, unit, level),
                      modes_finding(processes, unit),
                      outliers_finding(processes),
                      changes_finding(processes, unit),
                      stall_finding(processes, unit),
                      tick_finding(processes, unit, level)};
    return found;
}

}  // namespace

Finding replication_finding(std::size_t processes) {
    const bool enough = processes >= fewest_trusted_processes;
    return {.id = "series/replication",
            .verdict = enough ? Grade::trusted : Grade::limited,
            .value = static_cast<double>(processes),
            .unit = "processes",
            .summary = processes == 1 ? "One file is 1 process, which cannot show how much runs differ."
                                      : fmt::format("The samples come from {} processes.", processes),
            .remedy = enough ? ""
                             : fmt::format(
                                   "Run the program {} more, and audit the files together.",
                                   show_count(static_cast<std::int64_t>(fewest_trusted_processes - processes),
                                              "time")),
            .key = !enough};
}

void judge_series(const AuditedSeries& series, Judgement& judgement) {
    SeriesFindings found = examine_series(series);
    const std::string subject = series.subject.empty() ? "the series" : series.subject;
    if (found.values.verdict == Grade::untrusted && !found.values.fault) {
        judgement.doubts.push_back({DoubtKind::never_varies, subject});
    } else if (found.level.verdict == Grade::untrusted && !found.values.fault) {
        judgement.doubts.push_back({DoubtKind::measured_nothing, subject});
    }
    if (found.shape.verdict == Grade::not_measured) {
        judgement.doubts.push_back({DoubtKind::too_few_samples, subject});
    }
    Findings findings{found.values, found.level, found.shape};
    append(findings, std::move(found.patterns));
    findings.push_back(replication_finding(found.level.per_process.size()));
    for (Finding& finding : findings) {
        finding.subject = series.subject;
    }
    append(judgement.findings, std::move(findings));
}

Finding judge_stated_times(std::span<const ImportedBenchmark* const> processes) {
    const ImportedBenchmark& first = *processes.front();
    std::vector<double> times_ns;
    bool possible = true;
    for (const ImportedBenchmark* process : processes) {
        if (is_possible_timing(process->time_ns)) {
            times_ns.push_back(process->time_ns);
        }
        possible = possible && std::isfinite(process->time_ns) && process->time_ns >= process->least_ns();
    }
    Finding finding = level_finding(estimate_positive(times_ns), "ns");
    if (first.averaged) {
        finding.id = "benchmarks/mean";
    }
    if (finding.value) {
        finding.verdict = possible ? finding.verdict : Grade::untrusted;
        finding.summary = fmt::format("The tool gives a {} of {}, and not the samples.",
                                      first.averaged ? "mean" : "median", show_time(*finding.value));
    }
    finding.subject = first.name;
    finding.key = false;
    return finding;
}

Findings judge_repetitions(const AuditedSeries& series) {
    const SeriesFindings found = examine_series(series);
    Findings findings;
    const auto add = [&](Finding finding, bool even_if_trusted) {
        if (finding.verdict == Grade::trusted) {
            finding.figures.clear();
        }
        if (finding.verdict == Grade::trusted ? even_if_trusted : finding.verdict != Grade::not_measured) {
            finding.subject = series.subject;
            finding.key = false;
            findings.push_back(std::move(finding));
        }
    };
    add(found.values, false);
    add(found.level, true);
    add(found.shape, true);
    for (const Finding& pattern : found.patterns) {
        add(pattern, false);
    }
    return findings;
}

}  // namespace tickproof
