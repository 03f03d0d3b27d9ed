#pragma once

// Vendors' names for events, through libpfm4.

#include <optional>
#include <string>
#include <vector>

#include "counters/perf/encoding.hpp"

namespace tickproof {

// PAPI shares the library, and the first to initialise it fixes its settings; so call this before PAPI.
void initialise_libpfm();

// Type, config and scope, if the name is an event of a PMU that libpfm4 finds on this machine.
std::optional<Encoding> libpfm_encoding(const std::string& name);

bool libpfm_knows_on_any_cpu(const std::string& name);
bool libpfm_recognises_this_cpu();
bool libpfm_recognises_this_uncore();

// Every event of every CPU, alone and as "event.umask", in lower case.
std::vector<std::string> libpfm_names();

}  // namespace tickproof
