#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/counts/variation_cause.hpp"
#include "model/run.hpp"

namespace tickproof {

// A time or an event, over the runs of one command.
struct Quantity {
    std::string id;     // "time/wall", or the event as typed
    std::string label;  // for sentences
    std::string unit;
    bool named = false;            // the user asked for it
    bool user_scope = false;       // the kernel's share is left out
    std::vector<Repetition> runs;  // block by block; empty unless every finished run measured it
    std::string reason;            // why `runs` is empty
    std::string remedy;
    std::optional<Obstacle> obstacle;

    std::vector<double> values() const;
    std::vector<double> backgrounds() const;  // empty for a counter that sees the program alone
    std::string show(double value) const;     // with the unit
};

// Wall, user and system time, then every event. `side` is an index into the plan's commands.
std::vector<Quantity> read_quantities(const Run& run, int side);

}  // namespace tickproof
