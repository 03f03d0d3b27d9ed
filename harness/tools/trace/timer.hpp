#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/events/stamp_faults.hpp"
#include "tools/trace/folder.hpp"

namespace tickproof::trace {

// The job of the timers suite that gives the bias of CUPTI's times.
constexpr const char* cupti_job = "cupti/kernel/short";

// Made from that job, they show what CUPTI's records add to a launch.
std::vector<Job> cupti_cost_jobs(const Job& timed_by_cupti);

// END less START, for a command that has both.
std::optional<double> event_ns(const TraceRecord& record);

// What is known about one device's event timer, from its calibration and from the program's own events.
struct Timer {
    TracedDevice device;
    std::string notice;
    Findings calibration;  // all that the timers suite found
    std::optional<Manifest> calibration_manifest;
    FaultChecks calibration_checks;
    bool calibration_showed_a_fault = false;
    std::optional<Ticks> ticks;
    std::int64_t checked = 0;
    FaultTallies faults;

    // From a run of the timers suite.
    void calibrate(const std::filesystem::path& run_folder);

    // Checks commands of one process, which are stamped and in the order they were enqueued.
    std::vector<Violation> check(const std::vector<TraceRecord>& commands);

    bool is_cupti() const { return device.api == cuda_api; }
    bool untrusted() const { return calibration_showed_a_fault || !faults.empty(); }

    // The bias and, under OpenCL, one tick: how far off a reading of this kind may be.
    std::optional<double> error_ns(TraceKind kind) const;

    Findings findings() const;
};

// By the device's text.
using Timers = std::map<std::string, Timer>;

}  // namespace tickproof::trace
