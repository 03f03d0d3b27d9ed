// A comparison's findings on how it was judged.
#pragma once

#include <string>

#include "compare/metric_changes.hpp"
#include "compare/metric_pair.hpp"
#include "model/finding.hpp"

namespace tickproof {

Finding noise_finding(const Side& baseline, const Side& candidate, Design design,
                      const MetricChanges& metrics);

// How many timings of cases were compared, and those that rose most. None when there were none.
Findings case_findings(const MetricChanges& metrics);

// What a pass vouches for in those, for its headline; or nothing.
std::string other_cases_clause(const MetricChanges& metrics);

// The noise between other tools' files, each of which is one process.

// "4 more baseline files and 2 more candidate files", or nothing where there are enough.
std::string files_lacking(std::size_t baseline, std::size_t candidate);

// The most files that measured any one benchmark: a side may hold the files of several programs.
std::size_t processes_in(const Side& files);

Finding file_noise_finding(const Side& baseline, const Side& candidate);

}  // namespace tickproof
