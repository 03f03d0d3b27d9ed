#pragma once

#include <memory>
#include <string>

#include "workloads/workload.hpp"

namespace tickproof {

// The build options with which the chain reads the clock that the parameters ask for.
std::string chain_options(const Device& device, const workload::Chain& parameters);

// The dependent chain, whose size is its number of steps. It may take only some of a trial's samples.
std::unique_ptr<Command> make_chain(TrialContext& context, const workload::Chain& parameters);

}  // namespace tickproof
