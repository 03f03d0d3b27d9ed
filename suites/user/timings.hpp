#pragma once

#include <map>
#include <optional>

#include "judge/events/corrected_time.hpp"
#include "judge/series/steady_state.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::user {

constexpr const char* bias_job = "bias";

using ByProcess = std::map<int, double>;

// What the timer reads for no work.
using Biases = ByProcess;
Biases learn_biases(const Readings& readings);

// One case's time for a launch, in the run's best channel.
struct Timings {
    std::vector<Reading> trials;
    std::vector<std::vector<double>> series;  // every launch of each trial, from the first
    std::optional<SeriesShape> shape;
    ByProcess raw_ns;
    ByProcess corrected_ns;  // of the processes that have a bias too
    bool paired = true;      // every process took its bias from reference launches among the timed ones
    int planned_processes = 0;
    double tick_ns = 0;

    Estimate raw() const;
    // Its interval also allows for the error of the correction itself.
    std::optional<Estimate> corrected() const;
};

// One for each of the case's kernels. Empty when it has no usable trial.
std::vector<Timings> read_timings(const Readings& readings, const std::string& name, const Biases& biases);

// Of the kernels together. Empty without any.
std::optional<Timings> total_of(const std::vector<Timings>& launches);

// Of a cold case: how much longer emptying the caches takes after its kernels than when they are empty, with
// a 99% interval.
std::optional<Estimate> write_back(const Readings& readings, const Timings& cold);

}  // namespace tickproof::suites::user
