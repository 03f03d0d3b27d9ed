#pragma once

#include <span>
#include <string>

#include "model/finding.hpp"

namespace tickproof {

// The faults that no waiver covers, and how far each reaches, to follow "Found": "1 faulty integer operation
// of 22 (mad_sat on long)". Empty when there is none.
std::string describe_reach(std::span<const Finding> findings);

}  // namespace tickproof
