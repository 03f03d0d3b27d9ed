// Window 1 shows whether an event counts, and the series "window_ns/EVENT" what it costs to start and stop
// it.
#include <sched.h>

#include <algorithm>

#include "counters/counters.hpp"
#include "counters/memory_reach.hpp"
#include "system/disturbances.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

void probe_counter(TrialContext& context, const std::string& event) {
    const std::unique_ptr<Instrument> counter = open_counters({event});
    Trial scratch;
    const auto count_nothing = [&] {
        scratch.counts.clear();
        counter->start();
        counter->stop(scratch);
    };
    count_nothing();
    for (Count count : scratch.counts) {
        count.window = 1;
        context.trial().counts.push_back(std::move(count));
    }
    if (std::ranges::all_of(scratch.counts, [](const Count& count) { return count.raw.has_value(); })) {
        for (int block = 0; block < context.job().timing.blocks; ++block) {
            context.timed("window_ns/" + event, count_nothing);
        }
    }
}

void run_counter_probe(TrialContext& context) {
    // Ends the worker's own window, so that its counters do not compete with these.
    context.counted([] {});
    for (const std::string& event : context.parameters<workload::CounterProbe>().events) {
        probe_counter(context, event);
    }
    if (const std::optional<std::int64_t> bytes = last_level_cache_bytes(sched_getcpu())) {
        context.record("cache_bytes", *bytes);
    }
    context.record("memory_side_cache", has_memory_side_cache() ? 1 : 0);
}

const Registration<Workload> counter_probe_workload{{
    .name = workload::CounterProbe::name,
    .description = "Tries each counter by itself, and times its reads",
    .run = run_counter_probe,
    .host_only = true,
}};

}  // namespace
}  // namespace tickproof
