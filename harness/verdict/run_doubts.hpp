#pragma once

#include <set>

#include "verdict/circumstances.hpp"
#include "verdict/comparison.hpp"

namespace tickproof {

// Why these runs could not pass, whatever their readings show.
Doubts doubts_of_runs(const Side& baseline, const Side& candidate, const Circumstances& circumstances,
                      const ComparisonOptions& options);

std::set<std::string> suites_of(const Side& side);
bool all_complete(const Side& side);

}  // namespace tickproof
