#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <utility>

#include "model/device.hpp"
#include "model/trial.hpp"
#include "model/units.hpp"
#include "system/libraries.hpp"

namespace tickproof {

// Reads a GPU's state without allocating, leaving the time for the caller to set. Empty where there is no
// source.
using TelemetrySource = std::function<Telemetry()>;

TelemetrySource open_nvml_telemetry(const SharedLibrary& nvml, const Device& device);

// amdgpu, i915 and xe.
TelemetrySource open_sysfs_telemetry(const std::filesystem::path& root, const Device& device);

// Adds readings to trials: one as the samples end, and a few a second during a long trial. They are taken
// between batches by the measuring thread, since a second thread would contend for the driver's locks.
class TelemetryLog {
public:
    TelemetryLog() = default;
    TelemetryLog(TelemetrySource source, std::int64_t period_ns)
        : source_(std::move(source)), period_ns_(period_ns) {}

    // Opens the device's source on first use, so that a trial about start-up finds the card untouched, and
    // makes room in the trial, so that noting allocates nothing.
    void begin(const Device& device, Trial& trial, std::size_t most_readings);

    void note(Trial& trial);
    void note_if_due(Trial& trial, std::int64_t now_ns) {
        if (now_ns >= due_ns_) {
            note(trial);
        }
    }

private:
    std::optional<TelemetrySource> source_;
    std::int64_t period_ns_ = 250 * millisecond;
    std::int64_t due_ns_ = 0;
};

}  // namespace tickproof
