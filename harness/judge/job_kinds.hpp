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

// Every kind that a trial of the job may enqueue.
std::vector<CommandKind> planned_kinds(const Job& job);

}  // namespace tickproof
