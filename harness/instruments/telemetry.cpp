#include "instruments/telemetry.hpp"

namespace tickproof {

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

}  // namespace tickproof
