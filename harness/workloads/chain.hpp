#pragma once

#include <memory>

#include "workloads/workload.hpp"

namespace tickproof {

// The dependent chain, whose size is its number of steps. It may take only some of a trial's samples.
std::unique_ptr<Command> make_chain(TrialContext& context, const workload::Chain& parameters);

}  // namespace tickproof
