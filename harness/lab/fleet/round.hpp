#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lab/config.hpp"

namespace tickproof::fleet {

// Submits `command` as one exclusive job on each of the configuration's nodes, or else on each of Slurm's.
// Waits until all have ended, the time is up or an interrupt comes, and cancels the rest. Returns the id of
// the round, whose record in the store says what became of each job. Throws Error when nothing could be asked
// of Slurm.
std::string run_round(const std::string& store, const FleetConfig& config,
                      const std::vector<std::string>& command,
                      const std::function<void(const std::string&)>& tell);

}  // namespace tickproof::fleet
