// How far a timer's readings lie from the truth, over a ladder of durations.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "judge/reading.hpp"
#include "stats/estimate.hpp"

namespace tickproof {

// The readings of one size of work, each with its true duration.
struct Rung {
    std::vector<double> reading_ns;
    std::vector<double> truth_ns;

    std::vector<double> errors_ns() const;
};

// One process's rungs, shortest first, and the bias that it would subtract.
struct Ladder {
    std::vector<Rung> rungs;
    double bias_ns = 0;
};

struct ErrorPoint {
    double duration_ns = 0;
    Estimate error_ns;  // the median size of one reading's error
};
using ErrorCurve = std::vector<ErrorPoint>;

enum class Correction { none, subtract_bias };

// One point for each rung that lasts measurably longer than the one before. No error is put below half a
// tick.
ErrorCurve error_curve(std::span<const Ladder> processes, Correction correction, double tick_ns);

// The duration from which on every measured one is read within the tolerance; empty if the longest is not.
std::optional<Estimate> shortest_within(const ErrorCurve& curve, double tolerance);

struct ChainFit {
    double (*centre)(Values) = median;  // of the readings of one length
    // Takes a length from the kernel's own clock, where every launch has one, and not from its steps. That
    // clock's rate does not matter to an intercept.
    bool by_own_clock = false;
};

// What a timer reads for no work. A dependent chain is linear in its length, so that is its line's intercept.
double chain_bias_ns(const Reading& chain, Channel channel, const ChainFit& fit = {});

}  // namespace tickproof
