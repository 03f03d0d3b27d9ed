#pragma once

#include <vector>

#include "model/imported.hpp"

namespace tickproof {

// On a hybrid CPU perf counts an event once for each kind of core, and scales each count up as if the program
// had run on that kind throughout. Where the kinds' shares add up to the whole, no counter had to wait. This
// gives those counts their `core_share`, and takes the scaling back.
void unscale_hybrid_counts(std::vector<ImportedCount>& counts);

}  // namespace tickproof
