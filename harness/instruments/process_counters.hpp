#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "instruments/instrument.hpp"

namespace tickproof {

class PerfCalls;

// What every trial counts, by perf's names.
const std::vector<std::string>& default_events();

// Counts the default events; a trial gets one Count for each, measured or not. Only threads that start later
// are covered, so call it before any driver loads.
std::unique_ptr<Instrument> open_process_counters();

std::unique_ptr<Instrument> open_process_counters(const std::vector<std::string>& events, PerfCalls& calls,
                                                  const std::filesystem::path& root);

}  // namespace tickproof
