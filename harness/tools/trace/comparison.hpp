// Compares traces as runs are compared. A trace is a run, and each of its repeats one process.
#pragma once

#include <string>
#include <vector>

#include "compare/sides.hpp"

namespace tickproof::trace {

// Whether a path is a trace, one of its files, or a folder that holds traces and no run.
bool names_traces(const std::vector<std::string>& paths);

// Judges each afresh. Throws Error for a path that holds no trace, and for a damaged one.
ComparedRuns load_traces(const std::vector<std::string>& baseline, const std::vector<std::string>& candidate);

Judgement compare_traces(ComparedRuns traces, const Policy& policy);

}  // namespace tickproof::trace
