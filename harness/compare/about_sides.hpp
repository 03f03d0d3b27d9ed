#pragma once

#include "compare/metric_pair.hpp"

namespace tickproof {

// What was compared, for the first screen of the page. What the runs do not record is left out.
Facts about_sides(const Side& baseline, const Side& candidate, Design design);

}  // namespace tickproof
