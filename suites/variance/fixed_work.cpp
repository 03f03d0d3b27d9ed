#include "fixed_work.hpp"

#include <cmath>

#include "stats/middle_half.hpp"
#include "suite/series.hpp"
#include "suite/visits.hpp"

namespace tickproof::suites::variance {
namespace {

constexpr std::int64_t fixed_steps = 1 << 16;  // 0.4 ms on an H100, 0.1 ms on a CPU
constexpr int fixed_visits = 4;
enum FixedArm : int { whole_chain, no_chain };

constexpr const char* needs_events = "It takes a trusted event timer.";

Finding time_finding(const Readings& readings, Channel channel) {
    const std::string timer = channel == Channel::event ? "event" : "host";
    const std::string id = "fixed/" + timer;
    const std::vector<double> times = best_visits(readings, "fixed", [channel](const Reading& visit) {
        return middle_half(visit.values(channel, whole_chain));
    });
    if (times.empty()) {
        return not_measured(id, why_not_timed(readings, "fixed"));
    }
    if (channel == Channel::event && !readings.events_trusted()) {
        return not_measured(id, needs_events);
    }
    Finding finding = estimated(id, estimate_positive(times), "ns");
    finding.summary = fmt::format("A chain of {} takes {} of {} time.", show_count(fixed_steps, "step"),
                                  show_time(*finding.value), timer);
    return finding;
}

// The empty chain takes the timer's bias out.
double cycle_ns(const Reading& visit) {
    const std::vector<double> cycles = visit.series("cycles");
    if (cycles.size() != visit.trial->samples.size()) {
        return NAN;
    }
    std::array<std::vector<double>, 2> by_arm;
    for (std::size_t index = visit.trial->warmup_samples; index < cycles.size(); ++index) {
        by_arm.at(visit.trial->samples[index].arm).push_back(cycles[index]);
    }
    return (middle_half(visit.values(Channel::event, whole_chain)) -
            middle_half(visit.values(Channel::event, no_chain))) /
           (middle_half(by_arm[whole_chain]) - middle_half(by_arm[no_chain]));
}

// A GPU's real clock can move by a step that its telemetry does not report.
Finding clock_finding(const Readings& readings) {
    std::vector<double> rates_mhz = best_visits(readings, "fixed", cycle_ns);
    if (rates_mhz.empty() || !readings.events_trusted()) {
        return not_measured("fixed/clock", rates_mhz.empty()
                                               ? "No kernel counted its own cycles on this device."
                                               : needs_events);
    }
    std::ranges::transform(rates_mhz, rates_mhz.begin(), [](double ns) { return microsecond / ns; });
    Finding finding = estimated("fixed/clock", estimate_positive(rates_mhz), "MHz");
    finding.summary =
        fmt::format("By the kernel's own count of cycles, the GPU ran at {:.0f} MHz.", *finding.value);
    return finding;
}

}  // namespace

void add_fixed_work(Jobs& jobs, const Planning& planning) {
    const bool gpu = planning.readings.device().kind == DeviceKind::gpu;
    add_visits(jobs,
               {.name = "fixed",
                .workload = "chain",
                .numbers = {{"cycles", gpu ? 1 : 0}},
                .timing = {.arms = {{.size = fixed_steps}, {.size = 0}},
                           .blocks = 20,
                           .budget_ns = 20 * millisecond},
                .processes = planning.profile.processes},
               fixed_visits);
}

Findings judge_fixed_work(const Readings& readings) {
    return {time_finding(readings, Channel::event), time_finding(readings, Channel::host),
            clock_finding(readings)};
}

}  // namespace tickproof::suites::variance
