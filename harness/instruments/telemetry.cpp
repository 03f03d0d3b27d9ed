#include "instruments/telemetry.hpp"

#include "model/units.hpp"
#include "system/host_time.hpp"

namespace tickproof {

constexpr std::int64_t telemetry_period_ns = 250 * millisecond;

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

void TelemetryLog::begin(const Device& device) {
    if (!source_) {
        source_ = open_telemetry(device);
    }
    due_ns_ = host_now_ns() + telemetry_period_ns;
}

void TelemetryLog::note(Trial& trial) {
    if (*source_) {
        const std::int64_t now_ns = host_now_ns();
        trial.telemetry.emplace_back((*source_)()).time_ns = now_ns;
    }
    due_ns_ = host_now_ns() + telemetry_period_ns;
}

}  // namespace tickproof
