#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// Texts that many files repeat, each kept once.
using SharedTexts = std::set<std::string>;

// One benchmark in another tool's file. There can be millions, and a Metric is twenty times the size.
struct BenchmarkTime {
    enum class State { by_host_clock, by_own_timer, skipped, failed };

    const std::string* name = nullptr;
    const std::string* cause = nullptr;  // of having no time: it completes "The benchmark NAME"
    double typical_ns = 0;
    double mean_ns = 0;  // 0 without repetitions
    State state = State::by_host_clock;

    bool operator==(const BenchmarkTime& other) const {
        return typical_ns == other.typical_ns && mean_ns == other.mean_ns && state == other.state;
    }
};

// All that a comparison needs of a run: no raw readings.
struct JudgedRun {
    std::string source;  // the folder or file, as the user named it
    Manifest manifest;
    Judgement judgement;
    // Of another tool's file, in place of the judgement's metrics. They point into `texts`.
    std::vector<BenchmarkTime> benchmarks;
    std::shared_ptr<const SharedTexts> texts;
};

// The runs on one side of a comparison.
using Side = std::vector<JudgedRun>;

}  // namespace tickproof
