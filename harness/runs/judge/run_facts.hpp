#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/device.hpp"
#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// What a reader must know before any finding.
std::vector<std::string> run_notices(const Run& run);

// The run, the device, the machine and the driver, as titled tables.
std::vector<std::pair<std::string, Facts>> run_facts(const Run& run);

// The few that a report opens with. Those that the manifest lacks are left out.
Facts about_run(const Manifest& manifest);

}  // namespace tickproof
