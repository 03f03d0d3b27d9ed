#pragma once

#include <filesystem>
#include <string>

#include "counters/instrument.hpp"
#include "counters/perf/encoding.hpp"

namespace tickproof {

bool is_forbidden(int error);

// What an errno of perf_event_open means for the user.
Refusal explain_open_error(int error, const Encoding& encoding, const std::string& event,
                           const std::filesystem::path& root);

Refusal missing_core_pmu();

// `what` completes "The kernel shows no".
Refusal missing_system_pmu(const std::string& what);

Refusal never_scheduled();

}  // namespace tickproof
