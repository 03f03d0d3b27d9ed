#pragma once

#include "model/run.hpp"
#include "runner/scout.hpp"

namespace tickproof {

// Has the scout build the job that a workload file describes and try it against the manifest's device, then
// adds its suites' jobs to the manifest. Throws Error for a mistake in the file or the kernel.
void enlist_workload_file(Manifest& manifest, const Job& described, Scout& scout);

}  // namespace tickproof
