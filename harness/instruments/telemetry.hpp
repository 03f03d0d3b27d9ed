#pragma once

#include <filesystem>
#include <functional>

#include "model/device.hpp"
#include "model/telemetry.hpp"
#include "system/shared_library.hpp"

namespace tickproof {

// Reads a GPU's state, leaving the time for the caller to set. Empty where there is no source.
using TelemetrySource = std::function<Telemetry()>;

// From whichever driver knows the card at the device's PCI address or UUID.
TelemetrySource open_telemetry(const Device& device);

TelemetrySource open_nvml_telemetry(const SharedLibrary& nvml, const Device& device);

// amdgpu and i915.
TelemetrySource open_sysfs_telemetry(const std::filesystem::path& root, const Device& device);

}  // namespace tickproof
