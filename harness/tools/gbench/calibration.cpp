#include "tools/gbench/calibration.hpp"

#include <fmt/format.h>

#include <cmath>
#include <future>
#include <map>
#include <mutex>

#include "counters/instrument.hpp"
#include "device/opencl/backend.hpp"
#include "judge/events/accuracy.hpp"
#include "judge/events/stamp_audit.hpp"
#include "model/units.hpp"
#include "runner/local_context.hpp"
#include "runner/timing_loop.hpp"
#include "suite/chain_calibration.hpp"

namespace tickproof {
namespace {

constexpr const char* calibration_suite = "calibration";

// Runs jobs in the caller's process, and keeps them as a run that the usual judges can read.
class LocalRun {
public:
    explicit LocalRun(const cl::Device& device) : driver_(opencl_context(device)) {
        // Only the timing loop asks, and for a CPU it loads no telemetry library into the user's program.
        run_.manifest.device.kind = DeviceKind::cpu;
        run_.manifest.device.claimed_tick_ns =
            static_cast<std::int64_t>(device.getInfo<CL_DEVICE_PROFILING_TIMER_RESOLUTION>());
    }

    Readings measure(Job job) {
        job.suite = calibration_suite;
        const auto without_counters = [this](TrialContext& context, Command& command) {
            InstrumentStack none;
            time_command(context, command, none, telemetry_);
        };
        Trial trial =
            LocalContext(*driver_, run_.manifest.device, job, run_.trials.size() + 1, without_counters).run();
        trial.job = static_cast<int>(run_.manifest.jobs.size());
        run_.manifest.jobs.push_back(std::move(job));
        run_.trials.push_back(std::move(trial));
        audit_ = audit_stamps(run_);
        return {run_, calibration_suite, audit_};
    }

private:
    std::unique_ptr<DeviceContext> driver_;
    TelemetryLog telemetry_;
    Run run_;
    StampAudit audit_;
};

// The lengths from which the timers suite learns the bias. The budget matters only on a busy machine.
Job short_chains(const ChainCalibration& chain) {
    Job job{.name = "chains",
            .workload = workload::Chain{},
            .timing = {.variants = {}, .blocks = 200, .min_blocks = 15, .budget_ns = 200 * millisecond}};
    for (std::int64_t steps = chain.steps_for(250); steps <= chain.steps_for(100 * microsecond); steps *= 4) {
        job.timing.variants.push_back({.size = steps});
    }
    return job;
}

std::optional<double> bias_of(const Reading& reading) {
    const double bias_ns = chain_bias_ns(reading, Channel::event);
    const bool shortest_is_read = median(reading.values(Channel::event, 0)) > 0;
    return shortest_is_read && std::isfinite(bias_ns) ? std::optional(bias_ns) : std::nullopt;
}

void require_sound(const StampAudit& audit) {
    if (const auto& faults = audit.suites.at(calibration_suite).faults; !faults.empty()) {
        const auto& [fault, tally] = commonest_fault(faults);
        throw broken_timer(fault, "in a test kernel, " + tally.evidence);
    }
}

Calibration calibrate(const cl::Device& device) {
    LocalRun run(device);
    const std::optional<ChainCalibration> chain = read_calibration(run.measure(calibration_job()));
    if (!chain) {
        throw Error("check the event timer", "a long chain took no more host time than an empty one",
                    "Run again on a quieter machine.");
    }
    const Job chains = short_chains(*chain);
    const Readings readings = run.measure(chains);
    require_sound(readings.audit());
    Calibration calibration{.ticks = readings.audit().ticks,
                            .bias_ns = bias_of(readings.of(chains.name).front())};
    if (const auto& ticks = readings.audit().trial_ticks; ticks.contains(Stamp::end)) {
        calibration.tick_ns = ticks.at(Stamp::end).back().tick_ns;
    }
    return calibration;
}

}  // namespace

const Calibration& calibration_of(cl_device_id device) {
    static std::mutex guard;
    // A future keeps a failure as well as a result.
    static std::map<cl_device_id, std::shared_future<Calibration>> known;
    const std::scoped_lock lock(guard);
    if (!known.contains(device)) {
        // Never released, so that a later sub-device cannot get this handle.
        check(clRetainDevice(device), "clRetainDevice");
        known[device] =
            std::async(std::launch::deferred, [device] { return calibrate(cl::Device(device, true)); });
    }
    return known.at(device).get();
}

Error broken_timer(Fault fault, const std::string& evidence) {
    return {"trust the event timer", fmt::format("it shows {} ({})", describe_fault(fault), evidence),
            "Use host time on this driver; `tickproof run --suite timers` says more."};
}

}  // namespace tickproof
