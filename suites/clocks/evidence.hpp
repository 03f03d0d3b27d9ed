#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "suite/readings.hpp"

namespace tickproof::suites::clocks {

enum class Kind {
    reference,  // the raw clock, against which the others are timed
    slewed,     // NTP adjusts its rate
    stepped,    // and may also set it, even back
    counter,    // counts at a rate of its own, which has to be measured
    per_thread,
};

struct Clock {
    std::string_view name;   // of its job, and in ids
    std::string_view label;  // in sentences
    Kind kind;
};

// How far a clock's rate is from the raw clock's, as a fraction, and how far that figure can be wrong.
struct Drift {
    double value = 0;
    double error = 0;
};

// How far the clock had run ahead of the raw clock, at each bracketed reading of one process.
struct Course {
    std::vector<double> elapsed_ns;
    std::vector<double> ahead_ns;
};

struct WorkerRequest {
    std::int64_t reads = 0;
    double least_step_ns = 0;
};

struct Crossing {
    std::int64_t from_cpu = 0;
    std::int64_t to_cpu = 0;
    double least_step_ns = 0;
};

// What the trials of one clock show. Vectors of numbers hold one for each process that gave one.
struct Evidence {
    Clock clock;
    std::string why_missing;  // empty when it has trials
    bool stood_still = false;
    std::optional<double> claimed_tick_ns;
    std::vector<double> cost_ns;
    std::vector<double> tick_ns;
    std::vector<double> counts_per_ns;
    std::vector<Drift> drifts;
    Course course;
    WorkerRequest order;
    std::int64_t allowed_cpus = 0;
    std::int64_t hand_overs = 0;
    std::vector<Crossing> crossings;
};

// `reference_tick_ns` is the raw clock's, which blurs every bracket.
Evidence gather(const Readings& readings, const Clock& clock, double reference_tick_ns);

}  // namespace tickproof::suites::clocks
