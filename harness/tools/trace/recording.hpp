#pragma once

#include <string>
#include <vector>

#include "tools/trace/folder.hpp"

namespace tickproof::trace {

struct TraceOptions {
    int repeats = 1;
    std::string api;  // empty for both
};

// Throws Error if there is no such program, or no layer to trace it with.
void check_traceable(const std::vector<std::string>& command);

// Runs the command under the layer and the injection, until a repeat fails or is interrupted. Then it
// measures the timer of each device that it used. Throws Error if it cannot be started.
TraceManifest record(Spawn command, const TraceOptions& options, const TraceFolder& folder);

}  // namespace tickproof::trace
