#pragma once

#include <span>
#include <vector>

#include "model/job.hpp"
#include "stats/random.hpp"

namespace tickproof {

// The jobs that one worker runs, in order, by their index in the run.
using Shift = std::vector<int>;

// Spreads each job's trials evenly over a round's workers, in seeded order. `jobs` begin at `first_index`.
std::vector<Shift> schedule_round(std::span<const Job> jobs, int first_index, Random& random);

}  // namespace tickproof
