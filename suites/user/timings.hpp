#pragma once

#include <map>
#include <optional>

#include "judge/series/steady_state.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::user {

constexpr const char* bias_job = "bias";

// What the timer reads for no work, by process.
using Biases = std::map<int, double>;
Biases learn_biases(const Readings& readings);

// One job's time for a launch, in the run's best channel.
struct Timings {
    std::vector<Reading> trials;
    std::vector<std::vector<double>> series;  // every launch of each trial, from the first
    std::optional<SeriesShape> shape;
    Estimate raw;
    std::optional<Estimate> corrected;  // empty when no process has both a trial and a bias
    bool paired = true;  // every process took its bias from reference launches among the timed ones
};

// Empty when the job has no usable trial.
std::optional<Timings> read_timings(const Readings& readings, const std::string& job, const Biases& biases);

}  // namespace tickproof::suites::user
