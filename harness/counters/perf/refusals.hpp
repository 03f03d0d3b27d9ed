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

Refusal missing_core_pmu(const std::filesystem::path& root);

// `what` completes "The kernel shows no".
Refusal missing_system_pmu(const std::string& what, const std::filesystem::path& root);

Refusal event_of_another_cpu();

// How to name an event of this machine's cores by its number.
std::string raw_core_form(const std::filesystem::path& root);

// The work spent time on `pmu`, a kind of core on which the event is not counted.
Refusal ran_on_other_cores(const std::string& pmu, const OtherCores& cores);

Refusal no_such_event();
Refusal never_scheduled();

}  // namespace tickproof
