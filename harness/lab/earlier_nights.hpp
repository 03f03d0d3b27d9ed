#pragma once

#include <string>
#include <vector>

#include "model/night.hpp"

namespace tickproof {

// When the baseline is a night of a store: that device's nights before the candidate, oldest first, so that
// a comparison judges as `nightly` does. Otherwise none. What cannot be read is named in `notices`.
Nights earlier_nights(const Side& baseline, const Side& candidate, std::vector<std::string>& notices);

}  // namespace tickproof
