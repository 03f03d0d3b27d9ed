// A wait that never returns is found by the supervisor, and wrong stamps by the audit of every event.

#include <algorithm>
#include <cmath>

#include "queueing.hpp"

namespace tickproof::suites::queueing {

Jobs long_queue_jobs(const Planning& planning) {
    // Each kernel stays far below a display's watchdog.
    constexpr std::int64_t longest_kernel_ns = 100 * millisecond;
    const std::int64_t queued_ns = planning.profile.long_queue_ns;
    const std::optional<ChainCalibration> chain = read_calibration(planning.readings);
    if (queued_ns == 0 || !chain) {
        return {};
    }
    const auto kernels = static_cast<int>(1 + queued_ns / longest_kernel_ns);
    const std::int64_t steps = std::llround(static_cast<double>(queued_ns) / kernels / chain->step_ns);
    return {{.name = "long",
             .workload = workload::Chain{.own_clock = true},
             .timing = {.variants = {{.size = steps}},
                        .mode = Mode::batched,
                        .depth = kernels,
                        .warmup_blocks = 0,
                        .blocks = kernels,
                        .finish_queue = true,
                        .queued_ns = queued_ns},
             .processes = 2,
             .own_process = true,
             .uncounted = true}};
}

Findings long_queue_findings(const Readings& readings) {
    // The plan allows for a device that runs half as fast again as it did when it was calibrated.
    constexpr double least_share = 2.0 / 3;
    const std::vector<Reading> trials = readings.of("long");
    if (trials.empty()) {
        return readings.planned("long") ? Findings{long_queue_kind.not_measured(readings.why_missing("long"))}
                                        : Findings{};
    }
    const double waited_ns = maximum(readings.per_process("long", [](const Reading& reading) {
        const std::span<const Sample> samples = reading.samples();
        return samples.empty()
                   ? 0
                   : static_cast<double>(samples.back().host_end_ns - samples.back().host_enqueued_ns);
    }));
    const Job& job = *trials.front().job;
    const double wanted_ns = least_share * static_cast<double>(job.timing.queued_ns);
    const bool reached = waited_ns >= wanted_ns;
    return {long_queue_kind.finding(
        {.verdict = reached ? Grade::trusted : Grade::limited,
         .value = waited_ns,
         .summary = fmt::format("A wait returned from {} of queued work, and all {} gave the right answer.",
                                show_time(waited_ns), show_count(job.timing.depth, "kernel")),
         .remedy =
             reached ? ""
                     : fmt::format("The queue never held {} of work: the driver blocks its enqueue calls, or "
                                   "was slowed while it was calibrated. Run again on a quiet machine.",
                                   show_time(wanted_ns))})};
}

}  // namespace tickproof::suites::queueing
