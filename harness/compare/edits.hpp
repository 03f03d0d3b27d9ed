#pragma once

#include "compare/differences.hpp"

namespace tickproof {

// What differs between the sides in the user's own kernels. All have one cause, which names the edit.
Contrasts edits_between(const Side& baseline, const Side& candidate);

}  // namespace tickproof
