// Checks and calibrates a device's event timer inside the caller's own process, for the libraries.
#pragma once

#include <optional>
#include <string>

#include "device/backend.hpp"
#include "judge/events/stamp_faults.hpp"
#include "model/error.hpp"
#include "suite/chain_calibration.hpp"

namespace tickproof {

// What the dependent chain showed of a timer that passed every check.
struct Calibration {
    ChainCalibration chain;
    Ticks ticks;
    std::optional<double> tick_ns;             // empty when the events did not show it
    std::optional<double> bias_ns;             // empty when the tick is too coarse to read the chain
    std::optional<RateBounds> own_clock_rate;  // where it was asked for, and the kernels have a steady clock
};

class BrokenTimer : public Error {
public:
    BrokenTimer(Fault fault, const std::string& evidence);
};

// Throws BrokenTimer. The rate of the kernels' own clock takes a quarter of a second more.
Calibration calibrate_locally(DeviceContext& driver, const Device& device, bool with_own_clock);

}  // namespace tickproof
