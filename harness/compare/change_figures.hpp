#pragma once

#include <vector>

#include "model/judged_run.hpp"

namespace tickproof {

// A forest plot of the ratios, then each process's value of the first few metrics that got worse.
// `changes` run worst first. There is no figure when no metric has a ratio.
std::vector<Figure> change_figures(const Changes& changes, const Side& baseline, const Side& candidate);

}  // namespace tickproof
