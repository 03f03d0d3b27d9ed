#pragma once

// What another tool's result file holds. One file is one process.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/trial.hpp"

namespace tickproof {

// It decides which fields are judged: `series` serves any list of timings, and tools/audit/audit.cpp must
// learn of a new kind.
enum class FileKind { series, stamps, google_benchmark, nvbench, perf_stat };

// Successive timings of the same work, as the file gives them: NaN and negative values too.
struct ImportedSeries {
    std::string name;  // the same in every file that repeats the work; empty when the file gives none
    std::string unit;  // "ns", or empty when the file does not say
    std::vector<double> values;
};

// A row that its tool marked as failed or skipped. It is reported, and is no sample.
struct UnusedRow {
    std::string name;
    std::string reason;
    bool failed = false;
};

// One benchmark of Google Benchmark, or one state of nvbench, that its tool measured.
struct ImportedBenchmark {
    std::string name;
    double time_ns = 0;             // the median of its repetitions, or else the tool's own average
    std::optional<double> noise;    // the samples' standard deviation over their mean
    std::size_t samples = 0;        // 0 when the file does not say
    bool own_timer = false;         // timed by events or by the program, not by the tool's host clock
    std::optional<double> host_ns;  // by the host's clock around the same launches
    std::optional<double> mean_ns;  // of its repetitions, where it has several

    bool operator==(const ImportedBenchmark&) const = default;
};

// What a file says against its own readings.
struct ImportedWarning {
    std::string id;
    std::string summary;
    std::string remedy;
};

struct ImportedEvent {
    std::string name;
    Stamps stamps;        // ns
    double floor_ns = 0;  // 0 when the file gives none
    std::size_t line = 0;
};

// One counter's reading over one interval and one part of the machine.
struct ImportedCount {
    std::string event;
    std::string unit;
    std::string place;                    // a CPU, core or socket; empty for the whole
    std::optional<double> time_s;         // the end of the interval
    std::optional<double> value;          // empty when not counted
    std::string absence;                  // why there is no value
    std::optional<double> running_share;  // of the time, from 0 to 1
    std::optional<double> error_share;    // the standard error over repeated runs, as a share of the value
    std::size_t run = 0;                  // in a file that several runs were appended to
};

struct ImportedFile {
    std::string path;
    FileKind kind = FileKind::series;
    Facts facts;
    std::vector<ImportedSeries> series;
    std::vector<UnusedRow> unused;
    std::vector<ImportedEvent> events;
    double stamp_step_ns = 1;  // of the last digit that their START and END were written with
    std::vector<ImportedCount> counts;
    std::vector<ImportedBenchmark> benchmarks;  // those that list their repetitions are in `series` too
    std::vector<ImportedWarning> warnings;
};

}  // namespace tickproof
