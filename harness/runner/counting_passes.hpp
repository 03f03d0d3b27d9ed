#pragma once

#include <vector>

#include "instruments/counters.hpp"
#include "model/job.hpp"

namespace tickproof {

// Adds the first pass to each job that can take it, and returns the repeats that count the other passes.
// `uses_device` says which jobs are worth repeating for GPU events.
std::vector<Job> assign_passes(std::vector<Job>& jobs, const std::vector<Events>& passes,
                               bool (*uses_device)(const Job&));

}  // namespace tickproof
