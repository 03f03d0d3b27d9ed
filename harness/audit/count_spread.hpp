#pragma once

#include "audit/event_tally.hpp"

namespace tickproof {

// How evenly the events fell over the intervals, and over the CPUs, cores or sockets. No finding for a file
// that is not divided that way.
Findings judge_count_spread(const CountTally& tally);

}  // namespace tickproof
