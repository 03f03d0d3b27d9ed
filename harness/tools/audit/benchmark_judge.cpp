#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/units.hpp"
#include "tools/audit/judges.hpp"

namespace tickproof {
namespace {

// More would not fit on a printed page; the table has them all.
constexpr std::size_t most_noise_rows = 20;
constexpr std::size_t most_benchmark_rows = 500;

// Above this, one sample cannot show a change as small as a comparison's usual tolerance.
constexpr double noisy_share = 0.05;

// Fewer say little about the spread: Google Benchmark's own comparison asks for as many.
constexpr std::size_t enough_samples = 9;

std::string_view benchmark_noun(const ImportedFile& file) {
    return timed_noun(file.tool);
}

std::set<std::string> unused_names(const ImportedFile& file, bool failed) {
    std::set<std::string> names;
    for (const UnusedRow& row : file.unused) {
        if (row.failed == failed) {
            names.insert(row.name);
        }
    }
    return names;
}

Figure benchmark_table(const ImportedFile& file, const std::string& title) {
    Table table{.columns = {"Name", "Time", "Noise", "Samples", "Timer"}};
    for (const ImportedBenchmark& benchmark : file.benchmarks) {
        if (table.rows.size() < most_benchmark_rows) {
            table.rows.push_back(
                {benchmark.name,
                 std::isfinite(benchmark.time_ns) ? show_time(benchmark.time_ns) : "no number",
                 benchmark.noise ? show_percent(*benchmark.noise) : "unknown",
                 benchmark.samples > 0 ? std::to_string(benchmark.samples) : "unknown",
                 benchmark.own_timer ? "events or manual" : "host"});
        }
    }
    return {.name = "benchmarks-contents",
            .title = title,
            .caption = fmt::format(
                "The time is the median of the repetitions, or else the tool's own average. Noise "
                "is the samples' standard deviation over their mean.{}",
                table.rows.size() < file.benchmarks.size()
                    ? fmt::format(" These are the first {}.", table.rows.size())
                    : ""),
            .body = std::move(table)};
}

Finding benchmark_contents(const ImportedFile& file) {
    const std::set<std::string> skipped = unused_names(file, false);
    const std::set<std::string> failed = unused_names(file, true);
    std::set<std::string> names = skipped;
    names.insert(failed.begin(), failed.end());
    std::set<std::size_t> samples;
    for (const ImportedBenchmark& benchmark : file.benchmarks) {
        names.insert(benchmark.name);
        samples.insert(benchmark.samples);
    }
    const std::string noun(benchmark_noun(file));
    std::string title = "The file holds " + show_count(std::ssize(names), noun);
    Finding finding{.id = "benchmarks/contents",
                    .value = static_cast<double>(names.size()),
                    .unit = noun + "s",
                    .key = true,
                    .details = {{noun + "s", static_cast<double>(names.size())},
                                {"measured", static_cast<double>(file.benchmarks.size())},
                                {"skipped", static_cast<double>(skipped.size())},
                                {"failed", static_cast<double>(failed.size())}}};
    if (file.tool == Tool::google_benchmark && samples.size() == 1 && *samples.begin() > 0) {
        finding.details["repetitions"] = static_cast<double>(*samples.begin());
        title += " of " + show_count(static_cast<std::int64_t>(*samples.begin()), "repetition");
    }
    title += skipped.empty() ? "" : fmt::format(", {} skipped", skipped.size());
    title += failed.empty() ? "" : fmt::format(", {} failed", failed.size());
    finding.summary = title + ".";
    if (!file.benchmarks.empty()) {
        finding.figures = {benchmark_table(file, title)};
    }
    return finding;
}

void add_unused_benchmarks(Findings& findings, const ImportedFile& file, bool failed) {
    const std::int64_t count = std::ssize(unused_names(file, failed));
    if (count == 0) {
        return;
    }
    std::map<std::string, std::set<std::string>> by_reason;
    for (const UnusedRow& row : file.unused) {
        if (row.failed == failed) {
            by_reason[row.reason].insert(row.name);
        }
    }
    Table table{.columns = {"Reason", "How many", "Which"}};
    for (const auto& [reason, names] : by_reason) {
        if (table.rows.size() < most_benchmark_rows) {
            table.rows.push_back(
                {reason, std::to_string(names.size()),
                 *names.begin() + (names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "")});
        }
    }
    const std::string word = failed ? "failed" : "skipped";
    const std::string title =
        fmt::format("The tool marked {} as {}", show_count(count, benchmark_noun(file)), word);
    Finding& finding = findings.emplace_back(
        not_measured("benchmarks/" + word,
                     fmt::format("{}, such as {} ({}).", title, *by_reason.begin()->second.begin(),
                                 by_reason.begin()->first),
                     failed ? "Put right what the message names, and run it again." : ""));
    finding.key = failed;
    finding.details["count"] = static_cast<double>(count);
    finding.figures = {{.name = "benchmarks-" + word,
                        .title = title,
                        .caption = "These rows are not samples. The reasons are the tool's own.",
                        .body = std::move(table)}};
}

Finding benchmark_noise(const ImportedFile& file) {
    std::vector<ImportedBenchmark> known = file.benchmarks;
    std::erase_if(known, [](const ImportedBenchmark& benchmark) { return !benchmark.noise; });
    if (known.empty()) {
        return not_measured("benchmarks/noise", "No benchmark has two samples, so their noise is unknown.");
    }
    std::ranges::stable_sort(known, std::greater(), &ImportedBenchmark::noise);
    const auto noisy =
        std::ranges::count_if(known, [](const auto& benchmark) { return benchmark.noise > noisy_share; });
    const std::string title = fmt::format(
        "The samples vary by over {} in {} of {}", show_percent(noisy_share),
        noisy == 0 ? "none" : std::to_string(noisy), show_count(std::ssize(known), benchmark_noun(file)));
    const ImportedBenchmark& worst = known.front();
    const char* remedy = file.kind == FileKind::profile
                             ? "Launches of one name may do different work. Profile one size at a time to "
                               "tell that from noise."
                             : "Give those more work in each sample, or use a quieter machine.";
    Intervals plot{.x = {"Standard deviation over mean", "%"}, .marks = {{100 * noisy_share, "noisy"}}};
    for (std::size_t row = 0; row < std::min(known.size(), most_noise_rows); ++row) {
        plot.rows.push_back({.label = known[row].name, .value = 100 * known[row].noise.value_or(NAN)});
    }
    return {
        .id = "benchmarks/noise",
        .verdict = noisy > 0 ? Grade::limited : Grade::trusted,
        .value = 100 * worst.noise.value_or(NAN),
        .unit = "%",
        .summary =
            fmt::format("{}; most in {}, by {}.", title, worst.name, show_percent(worst.noise.value_or(NAN))),
        .remedy = noisy > 0 ? remedy : "",
        .key = true,
        .details = {{"noisy", static_cast<double>(noisy)}},
        .figures = {{.name = "benchmarks-noise",
                     .title = title,
                     .caption = fmt::format(
                         "The {} noisiest. This is the noise inside one process; processes differ by more.",
                         plot.rows.size()),
                     .body = std::move(plot)}}};
}

const char* how_to_sample_more(Tool tool) {
    switch (tool) {
        case Tool::google_benchmark:
            return "Run it with --benchmark_repetitions=12 or more.";
        case Tool::nvbench:
            return "Raise --min-samples and --timeout.";
        case Tool::hyperfine:
            return "Run it with --min-runs 12 or more.";
        case Tool::pytest:
            return "Run it with --benchmark-min-rounds=12 or more.";
        case Tool::criterion:
            return "Raise --sample-size.";
        default:
            return "Profile more steps, if those operations matter.";
    }
}

Finding benchmark_samples(const ImportedFile& file) {
    const auto few = std::ranges::count_if(
        file.benchmarks, [](const auto& benchmark) { return benchmark.samples < enough_samples; });
    const char* remedy = how_to_sample_more(file.tool);
    const std::size_t fewest = std::ranges::min(file.benchmarks, {}, &ImportedBenchmark::samples).samples;
    return {.id = "benchmarks/samples",
            .verdict = few > 0 ? Grade::limited : Grade::trusted,
            .value = fewest > 0 ? std::optional(static_cast<double>(fewest)) : std::nullopt,
            .unit = "samples",
            .summary =
                few > 0
                    ? fmt::format("The file shows fewer than {} samples for {}, too few to tell the spread.",
                                  enough_samples, show_count(few, benchmark_noun(file)))
                    : fmt::format("Every measured {} has {} samples or more.", benchmark_noun(file),
                                  enough_samples),
            .remedy = few > 0 ? remedy : "",
            .key = few > 0};
}

// The series judge finds these among repetitions; this is for times that the tool has already averaged.
void add_impossible_averages(Findings& findings, const ImportedFile& file) {
    // The two clocks' rates and ticks differ by less.
    constexpr double bracket_slack = 1.01;
    constexpr double bracket_slack_ns = 2000;
    std::set<std::string> in_series;
    for (const ImportedSeries& series : file.series) {
        in_series.insert(series.name);
    }
    std::vector<std::string> names;
    for (const ImportedBenchmark& benchmark : file.benchmarks) {
        const bool possible =
            std::isfinite(benchmark.time_ns) && benchmark.time_ns >= 0 &&
            benchmark.time_ns <= benchmark.host_ns.value_or(INFINITY) * bracket_slack + bracket_slack_ns;
        if ((!possible && !in_series.contains(benchmark.name)) ||
            (benchmark.own_timer && benchmark.time_ns == 0 && file.kind != FileKind::profile)) {
            names.push_back(benchmark.name);
        }
    }
    if (!names.empty()) {
        findings.push_back(
            {.id = "benchmarks/impossible",
             .verdict = Grade::untrusted,
             .fault = Fault::impossible,
             .value = static_cast<double>(names.size()),
             .summary =
                 fmt::format("The time of {} is not above 0, no number, or longer than the host's time "
                             "around it, first in {}.",
                             show_count(std::ssize(names), benchmark_noun(file)), names.front()),
             .remedy = "Do not use these times. `tickproof run --suite timers` tests the device's timer."});
    }
}

}  // namespace

std::vector<std::string> optimised_away(const ImportedFile& file) {
    std::vector<std::string> names;
    for (const ImportedBenchmark& benchmark : file.benchmarks) {
        // A zero from events is the timer's fault, and one in a profile is rounding.
        const bool timer_at_fault = benchmark.own_timer && benchmark.time_ns == 0;
        if (file.kind != FileKind::profile && !timer_at_fault && benchmark.time_ns >= 0 &&
            benchmark.time_ns < benchmark.least_ns()) {
            names.push_back(benchmark.name);
        }
    }
    return names;
}

Findings judge_benchmarks(const ImportedFile& file) {
    Findings findings{benchmark_contents(file)};
    add_impossible_averages(findings, file);
    if (const std::vector<std::string> names = optimised_away(file); !names.empty()) {
        findings.push_back(
            {.id = "benchmarks/below-a-cycle",
             .verdict = Grade::untrusted,
             .value = static_cast<double>(names.size()),
             .summary = fmt::format("An iteration of {} reads far below one cycle, so no work was timed.",
                                    name_a_few(names)),
             .remedy = file.tool == Tool::hyperfine
                           ? "hyperfine took off the shell's time, and nothing was left. Use --shell=none."
                           : against_optimised_away,
             .key = true});
    }
    add_unused_benchmarks(findings, file, true);
    add_unused_benchmarks(findings, file, false);
    if (!file.benchmarks.empty()) {
        findings.push_back(benchmark_noise(file));
        findings.push_back(benchmark_samples(file));
    }
    return findings;
}

}  // namespace tickproof
