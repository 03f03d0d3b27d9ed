#pragma once

// PAPI as a second reader. The library is loaded only when one of its events is named.

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "counters/instrument.hpp"

namespace tickproof {

// A preset, such as "PAPI_TOT_INS", or "papi:" and a native name.
bool is_papi_event(const std::string& event);

// The name of a native event without its prefix; empty for a preset.
std::optional<std::string> papi_native_name(const std::string& event);

// Every preset that PAPI defines, on any CPU. Empty without the library.
std::vector<std::string> papi_presets();

// `command` is as in CounterTarget, and `root` as in CounterHost.
std::unique_ptr<Instrument> open_papi_counters(const std::vector<std::string>& events,
                                               std::optional<pid_t> command,
                                               const std::filesystem::path& root);

}  // namespace tickproof
