#pragma once

#include <string>
#include <vector>

#include "model/fault.hpp"
#include "model/run.hpp"

namespace tickproof {

// A workload with the texts that choose what it does: "transfer command=map". A map that hangs says nothing
// about a copy, and much about every other map.
std::string form_of(const Job& job);

// The kind of each of the trial's samples. They are kernels unless the job's text `command` names a kind.
std::vector<CommandKind> command_kinds(const Job& job, const Trial& trial);

// After an OpenCL user event, a driver may keep a thread spinning for seconds. On an H100 that makes the
// launches of later trials up to twice as slow.
bool makes_user_events(const Job& job);

// Every kind that a trial of the job may enqueue.
std::vector<CommandKind> planned_kinds(const Job& job);

}  // namespace tickproof
