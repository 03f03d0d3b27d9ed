#pragma once

#include <optional>
#include <string>

#include "device/opencl/api.hpp"
#include "judge/events/stamp_faults.hpp"
#include "model/error.hpp"

namespace tickproof {

// What the dependent chain showed of a device's event timer, which passed every check.
struct Calibration {
    Ticks ticks;
    std::optional<double> tick_ns;  // empty when the stamps did not show it
    std::optional<double> bias_ns;  // empty when the tick is too coarse to read the chain
};

// Measures once for each device in the process, in a context of its own. Throws for a broken timer, each
// time.
const Calibration& calibration_of(cl_device_id device);

Error broken_timer(Fault fault, const std::string& evidence);

}  // namespace tickproof
