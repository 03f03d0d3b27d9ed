#pragma once

#include <string>
#include <vector>

#include "judge/counts/count_totals.hpp"
#include "judge/counts/variation_cause.hpp"
#include "model/run.hpp"

namespace tickproof {

// A time or an event, over the runs of one command.
struct Quantity {
    std::string id;        // "time/wall", or the event as typed
    std::string label;     // for sentences
    bool named = false;    // the user asked for it
    bool sampled = false;  // most kernels tell user from system time by sampling at their tick
    // Both go block by block, and are empty unless every finished run measured it.
    CountTally tally;
    std::vector<Repetition> runs;

    std::vector<double> backgrounds() const;  // empty for a counter that sees the program alone
    std::string show(double value) const;     // with the unit
};

// Wall, user and system time, then every event. `side` is an index into the plan's commands.
std::vector<Quantity> read_quantities(const Run& run, int side);

}  // namespace tickproof
