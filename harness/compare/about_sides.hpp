#pragma once

#include "compare/circumstances.hpp"
#include "compare/metric_pair.hpp"

namespace tickproof {

// What was compared, for the first screen of the page. What the runs do not record is left out.
Facts about_sides(const Side& baseline, const Side& candidate, Design design);

Answer differences_answer(const Circumstances& circumstances);

}  // namespace tickproof
