#pragma once

#include <string>

#include "model/change.hpp"

namespace tickproof {

// With a capital and a full stop.
std::string as_sentence(std::string clause);

// For a headline: "a launch rose 16% (in the enqueue call)".
std::string movement_clause(const Change& change);

// The summary of a change that has both values.
std::string describe_movement(const Change& change);

}  // namespace tickproof
