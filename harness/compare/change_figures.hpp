#pragma once

#include <vector>

#include "model/judged_run.hpp"

namespace tickproof {

// A forest plot in which worse is always to the right, then each process's value of the metrics that lead the
// first few groups. `changes` run worst first. There is no figure when no metric has a ratio.
std::vector<Figure> change_figures(const Changes& changes, const ChangeGroups& groups, const Side& baseline,
                                   const Side& candidate);

}  // namespace tickproof
