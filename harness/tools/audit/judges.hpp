#pragma once

// The findings on each kind of input: event stamps, series of timings, counts and benchmarks.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/imported.hpp"

namespace tickproof {

// Faults in one file's event stamps, their floors and the wait before the first event.
// `step_ns` is what the last written digit of START and END is worth.
Findings judge_stamps(std::span<const ImportedEvent> events, double step_ns);

// The durations of the events that have both stamps, by name.
std::vector<ImportedSeries> durations_of(std::span<const ImportedEvent> events);

// Timings of one piece of work, in the order taken.
struct AuditedSeries {
    std::string subject;  // empty when it is the only one
    std::string unit;     // "ns", or empty when unknown
    std::vector<std::vector<double>> processes;
    double least_ns = least_iteration_ns;  // a median below it timed no work
    bool may_be_constant = false;  // a profiler's clock steps too coarsely to tell short launches apart
};

// "run.txt: ./app", or either alone.
inline std::string joined_subject(const std::string& whole, const std::string& part) {
    return whole.empty() || part.empty() ? whole + part : whole + ": " + part;
}

constexpr const char* against_optimised_away =
    "The compiler probably removed the work. Use its result, as through DoNotOptimize or black_box.";

// Adds findings on impossible values, level, warm-up class, spread, modes, outliers, stalls, changes of
// level, tick and replication, and a doubt if the series cannot pass. What there are too few samples for is
// `not_measured`. Takes n log n time. The figures' names repeat from one series to the next: audit() makes
// them unique.
void judge_series(const AuditedSeries& series, Judgement& judgement);

// A page of a hundred benchmarks has room for each one's level and class, and for whatever is amiss.
Findings judge_repetitions(const AuditedSeries& series);

// Whether this many files are enough.
Finding replication_finding(std::size_t processes);

// Of a file of `perf stat`: its contents, each event's total, multiplexed and missing counts, their spread
// over intervals and CPUs, and replication. Ids begin with "counters/". Each cgroup, and each of several
// commands, is a subject of its own.
Findings judge_counts(const ImportedFile& file);

// Of a file of benchmarks, or a profile: its contents, its failed and skipped rows, and its benchmarks' noise
// and samples. Ids begin with "benchmarks/"; subjects are left empty.
Findings judge_benchmarks(const ImportedFile& file);

// The level of a benchmark whose samples are not listed, from the median or the mean that each file states.
Finding judge_stated_times(std::span<const ImportedBenchmark* const> processes);

// Those of its benchmarks whose time is far below one cycle.
std::vector<std::string> optimised_away(const ImportedFile& file);

}  // namespace tickproof
