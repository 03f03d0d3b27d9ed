#include "tools/audit/series_judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.hpp"
#include "stats/estimate.hpp"
#include "tools/audit/series_patterns.hpp"

namespace tickproof {
namespace {

constexpr std::size_t fewest_trusted_processes =
    5;  // with fewer, Student's interval is over 1.6 times as wide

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

Finding values_finding(const AuditedSeries& series, std::span<const SeriesTraits> processes) {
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
    if (bad) {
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
    return {.id = "series/median",
            .verdict = level.interval ? Grade::trusted : Grade::limited,
            .value = level.value,
            .unit = unit,
            .interval = level.interval,
            .summary = fmt::format("The median is {}{}{}.", show_quantity(level.value, unit),
                                   unit.empty() ? " in the file's own unit" : "", range),
            .key = true,
            .per_process = level.per_process};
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

Findings judge_series(const AuditedSeries& series) {
    std::vector<SeriesTraits> processes;
    std::vector<double> medians;
    for (const std::vector<double>& values : series.processes) {
        processes.push_back(traits_of(values));
        if (!processes.back().values.empty()) {
            medians.push_back(median(processes.back().steady()));
        }
    }
    Findings findings{values_finding(series, processes),
                      level_finding(estimate_positive(medians), series.unit)};
    if (findings.front().verdict == Grade::untrusted && findings.back().value) {
        findings.back().verdict = Grade::untrusted;
    }
    const auto too_short = std::erase_if(processes, [](const SeriesTraits& traits) { return !traits.shape; });
    if (processes.empty()) {
        findings.push_back(
            not_measured("warmup/class",
                         fmt::format("Warm-up, spread and outliers need {} samples from one process.",
                                     fewest_runs_to_classify),
                         "Take more samples."));
        findings.back().key = true;
    } else {
        Findings patterns = judge_patterns(processes, series.unit);
        patterns.front().details["files_too_short"] = static_cast<double>(too_short);
        append(findings, std::move(patterns));
    }
    findings.push_back(replication_finding(medians.size()));
    for (Finding& finding : findings) {
        finding.subject = series.subject;
    }
    return findings;
}

}  // namespace tickproof
