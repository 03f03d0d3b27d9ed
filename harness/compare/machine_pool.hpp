#pragma once

// Other tools' files from several hostnames, as CI's containers and runners give them.

#include <optional>

#include "model/imported.hpp"
#include "model/judged_run.hpp"

namespace tickproof {

// What a file records of its host, under the keys that a comparison reads.
Machine machine_of_file(const ImportedMachine& recorded);

// Makes the runs' hardware comparable by what all of them record. If their hostnames differ and that hardware
// does not, it marks them as one pool, and returns the finding that says so.
std::optional<Finding> form_pool(Side& baseline, Side& candidate);

// What the pool adds to the standard deviation of a side's level, as a share; 0 without a pool.
double pool_noise(const Side& baseline, const Side& candidate);

}  // namespace tickproof
