#pragma once

#include <span>
#include <vector>

#include "model/job.hpp"
#include "stats/random.hpp"

namespace tickproof {

// The jobs that one worker runs, in order, by their index in the run.
using WorkerPlan = std::vector<int>;

// Spreads each job's trials evenly over a round's workers, in seeded order. `jobs` begin at `first_index`.
std::vector<WorkerPlan> schedule_round(std::span<const Job> jobs, int first_index, Random& random);

// One worker of one side. A plain run has only side 0.
struct Turn {
    std::size_t side = 0;
    WorkerPlan plan;
};

// One schedule for the jobs of every side, which begin at that side's entry in `first_indices`. Jobs that the
// sides share get the same places, and the sides take each worker plan one after the other, in seeded order.
std::vector<Turn> schedule_turns(const std::vector<std::vector<Job>>& sides,
                                 const std::vector<int>& first_indices, Random& random);

}  // namespace tickproof
