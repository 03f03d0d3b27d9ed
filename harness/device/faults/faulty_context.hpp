#pragma once

#include "device/backend.hpp"
#include "device/faults/spec.hpp"

namespace tickproof::faults {

// A context of any API that shows these faults, as the OpenCL fault layer does from beneath the API. It
// cannot rewrite a kernel, so `work` is a lag here; and `timebase` needs a driver that has a device timer.
std::unique_ptr<DeviceContext> with_faults(std::unique_ptr<DeviceContext> inner,
                                           std::vector<FaultSpec> faults);

}  // namespace tickproof::faults
