#include <chrono>
#include <thread>

#include "model/error.hpp"
#include "stats/random.hpp"
#include "system/affinity.hpp"
#include "system/busy_threads.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// The teams work in seeded order. The series TEAM/WORK holds the steps or bytes done, and the nanoseconds
// taken.
void run_throughput(TrialContext& context) {
    const auto parameters = context.parameters<workload::Throughput>();
    const StreamBuffer memory(parameters.cache_bytes);
    require_placed(memory.bytes(), context.job().placement);
    std::vector<std::pair<std::string, Work>> turns;
    for (const auto& [team, cpus] : parameters.teams) {
        turns.emplace_back(team, Work::compute);
        turns.emplace_back(team, Work::memory);
    }
    Random random(context.seed());
    shuffle(turns, random);
    for (const auto& [team, work] : turns) {
        std::vector<Neighbour> members;
        for (const int cpu : parameters.teams.at(team)) {
            members.push_back({cpu, work});
        }
        BusyThreads threads(members, &memory);
        threads.work_on_all();
        const std::chrono::nanoseconds window(parameters.window_ns);
        // Long enough to pass what the team before left in the cache.
        std::this_thread::sleep_for(window / 2);
        const std::uint64_t before = threads.steps();
        const std::int64_t begin_ns = host_now_ns();
        std::this_thread::sleep_for(window);
        const std::uint64_t after = threads.steps();
        const std::int64_t took_ns = host_now_ns() - begin_ns;
        if (!threads.held()) {
            throw Unsupported("threads could not be held on their CPUs");
        }
        const auto done = static_cast<std::int64_t>((after - before) *
                                                    (work == Work::memory ? StreamBuffer::step_bytes : 1));
        context.trial().series[team + "/" + std::string(name_of(work))] = {done, took_ns};
        context.progress();
    }
}

const Registration<Workload> throughput_workload{
    {.name = workload::Throughput::name,
     .description = "Multiplications and memory reads by teams of pinned threads.",
     .run = run_throughput,
     .host_only = true}};

}  // namespace
}  // namespace tickproof
