#pragma once

#include <array>
#include <limits>

#include "stats/summary.hpp"

namespace tickproof {

// After less before, with the variance of that estimate in two parts.
struct Difference {
    double estimate = 0;
    double process_variance = std::numeric_limits<double>::infinity();  // falls with more processes
    double run_variance = 0;                                            // falls only with more runs
    double degrees = 1;

    double error() const;

    // How far the estimate must lie from the truth to be that rare, in one direction.
    double margin(double chance) const;

    std::array<double, 2> interval(double level) const;

    // What would be left of the variance with this many times the runs.
    Difference with_more_runs(double times) const;
};

// What is assumed of the noise before the readings speak. Each is a standard deviation on the values' scale.
struct AssumedNoise {
    // Between processes. Few of them can agree by luck, so this is added to what they show, and halves with
    // every two degrees of freedom that they have.
    double process = 0;
    // Between whole runs: a constant, and a share of the processes' deviation.
    double run = 0;
    double run_share = 0;
    // How well the constants and the share are known, as degrees of freedom. Few make the tails heavy.
    double degrees = 1;
    double share_degrees = 1;
};

// From runs made at different times, each as one value for each of its processes. Runs are taken to differ as
// assumed, or by what the runs of a side show where that is more.
Difference difference_of_runs(Replicates before, Replicates after, const AssumedNoise& assumed);

// From processes that alternated in random order, paired by position where the counts agree. Pairing cancels
// drift but halves the degrees of freedom, so this is whichever analysis has the smaller margin at `chance`;
// the caller pays for the choice by halving its chance of error.
Difference difference_of_pairs(Values before, Values after, const AssumedNoise& assumed, double chance);

}  // namespace tickproof
