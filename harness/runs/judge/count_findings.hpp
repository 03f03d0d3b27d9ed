#pragma once

// What the counters saw. Nothing here is checked against a known answer, so nothing is `trusted`.

#include <set>
#include <string>
#include <vector>

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// A finding for each event that the user named. Ids are without the suite's name.
Findings judge_named_counts(const Run& run, const std::string& suite);

// The named events that no trial measured.
std::vector<std::string> unmeasured_events(const Run& run);

// One finding for all that the trials of the wanted suites count unasked.
Findings judge_default_counts(const Run& run, const std::set<std::string>& wanted);

}  // namespace tickproof
