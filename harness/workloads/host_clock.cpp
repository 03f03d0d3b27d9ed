#include <sched.h>

#include <algorithm>

#include "counters/host_clocks.hpp"
#include "stats/random.hpp"
#include "system/affinity.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

void record_bursts(TrialContext& context, const HostClock& clock) {
    const auto parameters = context.parameters<workload::HostClock>();
    for (std::int64_t index = 0; index < parameters.bursts; ++index) {
        const ReadBurst burst = read_burst(clock, parameters.reads_per_burst);
        context.record("burst_ns", burst.elapsed_ns);
        context.record("burst_least_step", burst.least_step);
        context.progress();
    }
}

void record_uneven_readings(TrialContext& context, const HostClock& clock) {
    const auto reads = static_cast<std::size_t>(context.parameters<workload::HostClock>().uneven_reads);
    for (const std::int64_t reading : read_unevenly(clock, reads, context.seed())) {
        context.record("uneven_reading", reading);
    }
}

void record_brackets(TrialContext& context, const HostClock& clock) {
    const auto parameters = context.parameters<workload::HostClock>();
    for (std::int64_t index = 0; index < parameters.brackets; ++index) {
        const BracketedRead read = read_bracketed(clock);
        context.record("bracket_before_ns", read.before_ns);
        context.record("bracket_reading", read.reading);
        context.record("bracket_after_ns", read.after_ns);
        context.progress();
        // It spins, because CPU time stands still in a sleep.
        const std::int64_t next_ns = read.after_ns + parameters.bracket_gap_ns;
        while (host_now_ns() < next_ns) {
        }
    }
}

void record_hand_overs(TrialContext& context, const HostClock& clock, std::vector<int> cpus) {
    // Enough for the caches to warm and one hand-over to be quick.
    constexpr std::int64_t fewest_turns_per_pair = 64;
    const auto parameters = context.parameters<workload::HostClock>();
    const std::int64_t turns =
        std::max(fewest_turns_per_pair, parameters.hand_overs / (std::ssize(cpus) - 1));
    // Where the budget cannot reach every CPU, each process takes others.
    Random random(context.seed());
    shuffle(cpus, random);
    for (const HandOvers& direction : hand_over_along(clock, cpus, turns, parameters.hand_over_budget_ns)) {
        context.record("hand_over_from_cpu", direction.from_cpu);
        context.record("hand_over_to_cpu", direction.to_cpu);
        context.record("hand_over_count", direction.count);
        context.record("hand_over_least_step", direction.least_step);
    }
}

void run_host_clock(TrialContext& context) {
    const HostClock& clock = find_host_clock(context.parameters<workload::HostClock>().clock);
    if (clock.claimed_tick_ns) {
        context.record("claimed_tick_ns", *clock.claimed_tick_ns);
    }
    {
        const CpuPin pin(sched_getcpu());
        record_bursts(context, clock);
        record_uneven_readings(context, clock);
        record_brackets(context, clock);
    }
    const std::vector<int> cpus = allowed_cpus();
    context.record("allowed_cpus", std::ssize(cpus));
    if (cpus.size() > 1 && context.parameters<workload::HostClock>().hand_overs > 0) {
        record_hand_overs(context, clock, cpus);
    }
}

const Registration<Workload> host_clock_workload{{
    .name = workload::HostClock::name,
    .description = "Reads one host clock: back to back, against the raw clock, and from CPU to CPU",
    .run = run_host_clock,
    .host_only = true,
}};

}  // namespace
}  // namespace tickproof
