#pragma once

#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// Why the run's timings may be another program's doing, as a clause; empty for a quiet machine.
std::string why_busy(const Run& run);

// The same, with how much each kind of load can explain.
Disturbances load_disturbances(const Run& run);

// Foreign CPU load, steal time, CPU quotas, involuntary switches and other processes on the GPU.
Findings judge_load(const Run& run);

}  // namespace tickproof
