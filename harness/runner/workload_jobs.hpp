#pragma once

#include "runner/probe_worker.hpp"
#include "workloads/user/workload_files.hpp"

namespace tickproof {

// Reads the files, has the probe worker build each point and hold it against the manifest's device, and adds
// their suite's jobs to the manifest. Throws Error for a mistake that the run cannot go on without.
void add_workload_jobs(Manifest& manifest, const std::vector<user::WorkloadFile>& files,
                       ProbeWorker& probe_worker);

}  // namespace tickproof
