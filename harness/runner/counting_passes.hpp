#pragma once

#include <vector>

#include "counters/counters.hpp"
#include "model/job.hpp"

namespace tickproof {

// Which of the named events a job should count: none, all but the GPU's, or all.
enum class Reach { none, host, device };

// Adds the first pass to each job that can take it, and returns the repeats that count the other passes.
std::vector<Job> assign_passes(std::vector<Job>& jobs, const std::vector<Events>& passes,
                               Reach (*reach_of)(const Job&));

}  // namespace tickproof
