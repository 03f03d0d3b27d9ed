#pragma once

#include <span>

#include "model/night.hpp"
#include "model/policy.hpp"

namespace tickproof {

// How the two sides were measured.
enum class Design {
    apart,        // one after the other, so that whatever drifted between them looks like a change
    interleaved,  // one run a side, whose processes alternated in randomised pairs
    files,        // apart, and each run is another tool's file of one process: see compare_files()
};

// A failure that rests on statistics, where a new fault rests on proof.
inline bool is_slowdown(const Change& change) {
    return change.fails() && !change.fault;
}

// Each side has a run or more. `earlier` is as for compare_night().
Judgement compare(const Side& baseline, const Side& candidate, const Policy& policy,
                  Design design = Design::apart, std::span<const Night> earlier = {});

// Brings a failed comparison's order, figures, result and headline up to date with changes that were revised.
void conclude_again(Judgement& comparison, const Side& baseline, const Side& candidate);

}  // namespace tickproof
