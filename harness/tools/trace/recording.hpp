#pragma once

#include <string>
#include <vector>

#include "tools/trace/folder.hpp"

namespace tickproof::trace {

// Throws Error if there is no such program, or no layer to trace it with.
void check_traceable(const std::vector<std::string>& command);

// Runs the command under the layer, then measures the timer of each device that it used.
// Throws Error if it cannot be started.
TraceManifest record(Spawn command, const TraceFolder& folder);

}  // namespace tickproof::trace
