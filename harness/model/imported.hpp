#pragma once

// What another tool's result file holds. One file is one process.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "model/trial.hpp"

namespace tickproof {

// It decides which fields are judged: `series` serves any list of timings, and tools/audit/audit.cpp must
// learn of a new kind. A profile is judged as benchmarks are, with one for each kernel, copy or call.
enum class FileKind { series, stamps, benchmarks, profile, perf_stat };

// Which one wrote a file of benchmarks, or a profile.
enum class Tool {
    none,
    google_benchmark,
    nvbench,
    hyperfine,
    pytest,
    criterion,
    nsys,
    nvprof,
    rocprof,
    pytorch
};
constexpr std::array<std::string_view, 10> spellings(Tool /*tag*/) {
    return {"",     "Google Benchmark", "nvbench", "hyperfine", "pytest-benchmark", "Criterion",
            "nsys", "nvprof",           "rocprof", "PyTorch"};
}

// What the tool calls one of the things that it times.
constexpr std::string_view timed_noun(Tool tool) {
    switch (tool) {
        case Tool::nvbench:
            return "state";
        case Tool::nsys:
        case Tool::nvprof:
        case Tool::rocprof:
        case Tool::pytorch:
            return "operation";
        default:
            return "benchmark";
    }
}

// A twentieth of a cycle at 5 GHz. Even a vectorised loop does not get through an item that fast.
constexpr double least_iteration_ns = 0.01;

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

// One benchmark, state or operation that its tool measured.
struct ImportedBenchmark {
    std::string name;
    double time_ns = 0;             // the median of its repetitions, or else the tool's own average
    std::optional<double> noise;    // the samples' standard deviation over their mean
    std::size_t samples = 0;        // 0 when the file does not say
    bool own_timer = false;         // timed by events or by the program, not by the tool's host clock
    std::optional<double> host_ns;  // by the host's clock around the same launches
    std::optional<double> mean_ns;  // of its repetitions, where it has several
    bool averaged = false;          // the time is a mean, since the file has no median
    double threads = 1;             // Google Benchmark may share the time out among them

    // The least time that shows any work to have been done.
    double least_ns() const { return least_iteration_ns / threads; }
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
    std::string command;                  // as perf's heading names it, where there is one
    std::string cgroup;
    // On a hybrid CPU: the share of its time that the program spent on this event's kind of core. The value
    // is then what was counted there.
    std::optional<double> core_share;
};

// What a file records of the machine that wrote it. Whatever it does not record is empty or 0.
struct ImportedMachine {
    std::string hostname;
    std::string cpu;  // its model, or else how many there are
    std::string caches;
    double cpu_mhz = 0;
    std::string gpus;
};

struct ImportedFile {
    std::string path;
    FileKind kind = FileKind::series;
    Tool tool = Tool::none;
    Facts facts;
    ImportedMachine machine;
    std::vector<ImportedSeries> series;
    std::vector<UnusedRow> unused;
    std::vector<ImportedEvent> events;
    double stamp_step_ns = 1;  // of the last digit that their START and END were written with
    std::vector<ImportedCount> counts;
    std::vector<ImportedBenchmark> benchmarks;  // those that list their repetitions are in `series` too
    std::vector<ImportedWarning> warnings;
};

}  // namespace tickproof
