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

// The least by which whole runs are taken to differ, beyond their processes' noise, as a standard deviation.
struct RunAllowance {
    double of_processes = 0;  // times the processes' standard deviation
    double constant = 0;

    // Processes that fall into modes often agree by luck when there are only three or four a side. Their
    // standard deviation is then taken to be at least this.
    double least_of_few = 0;
};

// From runs made at different times, each as one value for each of its processes. Runs are taken to differ by
// the allowance, or by what the runs of a side show where that is more. Without two processes in some run the
// variance is infinite.
Difference difference_of_runs(Replicates before, Replicates after, const RunAllowance& allowance);

// From processes that alternated in random order, paired by position where the counts agree. Pairing cancels
// drift but halves the degrees of freedom, so this is whichever analysis has the smaller margin at `chance`;
// the caller pays for the choice by halving its chance of error.
Difference difference_of_pairs(Values before, Values after, double least_of_few, double chance);

}  // namespace tickproof
