#pragma once

// Whether nights make a sound baseline, and what approving them gives up. All are pure.

#include <span>
#include <string>
#include <vector>

#include "model/night.hpp"
#include "model/policy.hpp"

namespace tickproof {

// A clause for each reason why these nights should not replace `baseline`, which is empty if there is none.
std::vector<std::string> objections_to(const Nights& nights, const Side& baseline);

// The metrics that are worse in these nights than in `baseline`. `earlier` is as for compare_night().
std::vector<AcceptedSlowdown> slowdowns_of(const Nights& nights, const Side& baseline, const Policy& policy,
                                           std::span<const Night> earlier);

}  // namespace tickproof
