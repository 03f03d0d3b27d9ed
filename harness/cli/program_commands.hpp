#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "tools/trace/recording.hpp"

namespace tickproof {

// `command` is the words after "--", and `stray` those before it that belong to no option.
int trace_command(const std::vector<std::string>& command, const std::vector<std::string>& stray,
                  const trace::TraceOptions& options, const OutputOptions& output);

// Judges a stored trace again. `claim` gives the folder to write to, and is not called for a damaged trace.
int report_trace(const TraceFolder& trace, const std::function<std::filesystem::path()>& claim,
                 const OutputOptions& output, const Policy& policy);

}  // namespace tickproof
