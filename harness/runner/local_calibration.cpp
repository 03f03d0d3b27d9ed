#include "runner/local_calibration.hpp"

#include <fmt/format.h>

#include <cmath>

#include "counters/instrument.hpp"
#include "judge/events/accuracy.hpp"
#include "judge/events/stamp_audit.hpp"
#include "model/units.hpp"
#include "runner/local_context.hpp"
#include "runner/timing_loop.hpp"

namespace tickproof {
namespace {

constexpr const char* calibration_suite = "calibration";

// Runs jobs in the caller's process, and keeps them as a run that the usual judges can read.
class LocalRun {
public:
    LocalRun(DeviceContext& driver, const Device& device) : driver_(driver) { run_.manifest.device = device; }

    Readings measure(Job job) {
        job.suite = calibration_suite;
        const auto without_counters = [this](TrialContext& context, Command& command) {
            InstrumentStack none;
            time_command(context, command, none, telemetry_);
        };
        Trial trial =
            LocalContext(driver_, run_.manifest.device, job, run_.trials.size() + 1, without_counters).run();
        trial.job = static_cast<int>(run_.manifest.jobs.size());
        run_.manifest.jobs.push_back(std::move(job));
        run_.trials.push_back(std::move(trial));
        audit_ = audit_stamps(run_);
        return {run_, calibration_suite, audit_};
    }

private:
    DeviceContext& driver_;
    TelemetryLog telemetry_{{},
                            second};  // without a source, so that none is loaded into the caller's program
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
        throw BrokenTimer(fault, "in a test kernel, " + tally.evidence);
    }
}

// The rate shows to within a bracket over the time that the job takes, so the launches are spread out.
Job own_clock_job() {
    constexpr std::int64_t steps = 64;
    return {
        .name = "own_clock",
        .workload = workload::Chain{.own_clock = true},
        .timing = {.variants = {{.size = steps, .idle_ns = millisecond}, {.size = steps}, {.size = steps}},
                   .shuffled = false,
                   .blocks = 250,
                   .min_blocks = 50,
                   .budget_ns = 250 * millisecond}};
}

}  // namespace

BrokenTimer::BrokenTimer(Fault fault, const std::string& evidence)
    : Error("trust the event timer", fmt::format("it shows {} ({})", describe_fault(fault), evidence),
            "Use host time on this driver; `tickproof run --suite timers` says more.") {}

Calibration calibrate_locally(DeviceContext& driver, const Device& device, bool with_own_clock) {
    LocalRun run(driver, device);
    const std::optional<ChainCalibration> chain = read_calibration(run.measure(calibration_job()));
    if (!chain) {
        throw Error("check the event timer", "a long chain took no more host time than an empty one",
                    "Run again on a quieter machine.");
    }
    const Job chains = short_chains(*chain);
    const Readings readings = run.measure(chains);
    require_sound(readings.audit());
    Calibration calibration{.chain = *chain,
                            .ticks = readings.audit().ticks,
                            .bias_ns = bias_of(readings.of(chains.name).front())};
    if (const auto& ticks = readings.audit().trial_ticks; ticks.contains(Stamp::end)) {
        calibration.tick_ns = ticks.at(Stamp::end).back().tick_ns;
    }
    if (with_own_clock) {
        const StampAudit& audit = run.measure(own_clock_job()).audit();
        require_sound(audit);
        if (!audit.own_clock_rates.empty()) {
            calibration.own_clock_rate = audit.own_clock_rates.begin()->second;
        }
    }
    return calibration;
}

}  // namespace tickproof
