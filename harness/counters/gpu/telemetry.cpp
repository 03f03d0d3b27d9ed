#include "counters/gpu/telemetry.hpp"

#include "system/time.hpp"

namespace tickproof {
namespace {

// From whichever driver knows the card at the device's PCI address or UUID.
TelemetrySource open_telemetry(const Device& device) {
    if (device.kind == DeviceKind::cpu) {
        return {};
    }
    if (TelemetrySource source = open_sysfs_telemetry("/", device)) {
        return source;
    }
    try {
        return open_nvml_telemetry(SharedLibrary("libnvidia-ml.so.1"), device);
    } catch (const Unsupported&) {
        return {};
    }
}

}  // namespace

void TelemetryLog::begin(const Device& device, Trial& trial, std::size_t most_readings) {
    if (!source_) {
        source_ = open_telemetry(device);
    }
    if (*source_) {
        trial.telemetry.reserve(trial.telemetry.size() + most_readings);
    }
    due_ns_ = host_now_ns() + period_ns_;
}

void TelemetryLog::note(Trial& trial) {
    if (*source_) {
        const std::int64_t now_ns = host_now_ns();
        trial.telemetry.emplace_back((*source_)()).time_ns = now_ns;
    }
    due_ns_ = host_now_ns() + period_ns_;
}

}  // namespace tickproof
