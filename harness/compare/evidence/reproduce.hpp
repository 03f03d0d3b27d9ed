#pragma once

#include <string>

#include "compare/sides.hpp"

namespace tickproof {

// What --device takes to choose that device again.
std::string device_word(const Device& device);

// Whether any of them needs --workload.
bool runs_workloads(const std::vector<std::string>& suites);

// The suite that a change comes from, or empty for one that rests on the whole run.
std::string suite_behind(const Change& change);

// One shell command that measures that suite again as the candidate was measured, and exits 1 while the
// change is there. It works from any folder of that machine, as often as it is run. It may go to a
// vendor, so it sets only known driver settings, and has "$HOME" for a home folder.
std::string reproduce_command(const Change& change, const ComparedRuns& runs, const Policy& policy);

}  // namespace tickproof
