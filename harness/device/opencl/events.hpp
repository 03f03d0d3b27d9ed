#pragma once

#include "device/opencl/api.hpp"
#include "model/trial.hpp"

namespace tickproof {

Stamps read_stamps(cl_event event);

// Returns once the command has run. Some drivers' clFinish does not wait, so all waiting is on events.
void wait_for_event(cl_event event);

}  // namespace tickproof
