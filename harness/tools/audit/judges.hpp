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
};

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
// over intervals and CPUs, and replication. Ids begin with "counters/"; subjects are left empty.
Findings judge_counts(const ImportedFile& file);

// Of a file of Google Benchmark or nvbench: its contents, its failed and skipped rows, and its benchmarks'
// noise and samples. Ids begin with "benchmarks/"; subjects are left empty.
Findings judge_benchmarks(const ImportedFile& file);

}  // namespace tickproof
