#pragma once

// The user's own code in a job: the kernel's source and the workload file.

#include <string>
#include <vector>

#include "model/job.hpp"

namespace tickproof {

// Empty for a job of tickproof's own, and after remove_source().
std::vector<std::string> source_texts(const Job& job);

// Tells one kernel from another, also after remove_source().
std::string source_checksum(const Job& job);

// The job can then be judged, but not run.
void remove_source(Job& job);

}  // namespace tickproof
