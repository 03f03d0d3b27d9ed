#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/policy.hpp"

namespace tickproof {

// Compares stored runs of `stat`. A path is a run's folder, one of its files, or a folder of runs. Empty
// unless every path is such. Throws Error for a damaged run, and for a side that mixes commands.
std::optional<Judgement> compare_stat_runs(const std::vector<std::string>& baseline,
                                           const std::vector<std::string>& candidate, const Policy& policy,
                                           const std::vector<std::string>& suites, bool upgrade);

}  // namespace tickproof
