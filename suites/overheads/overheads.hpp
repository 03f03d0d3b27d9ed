#pragma once

#include <array>
#include <string>
#include <string_view>

#include "suite/suite.hpp"

namespace tickproof::suites::overheads {

// The variants of the job "launch".
enum LaunchArm : int { plain_queue, profiling_queue };

constexpr std::array<int, 3> thread_counts{1, 2, 4};

// The timed part of the job "threads" in which so many threads launch.
inline std::string thread_part(int threads) {
    return fmt::format("threads_{}", threads);
}

constexpr std::array<int, 3> graph_sizes{1, 10, 100};
constexpr int launches_of_a_batch = 100;

struct Direction {
    workload::TransferCommand command;
    const char* label;
};
constexpr std::array<Direction, 2> directions{{{workload::TransferCommand::write, "to the device"},
                                               {workload::TransferCommand::read, "from the device"}}};

// One way to move bytes between the host and a buffer.
struct Route {
    const char* name;
    const char* label;
    workload::HostMemory memory;
    bool blocking;

    // Its bytes pass through a copy that the host makes.
    constexpr bool staged() const { return memory != workload::HostMemory::pinned; }
    bool exists_on(const Device& device) const {
        return memory != workload::HostMemory::mapped || device.capabilities.map;
    }
};
constexpr std::array<Route, 5> routes{
    {{"pageable", "pageable", workload::HostMemory::pageable, false},
     {"pageable_blocking", "pageable, blocking", workload::HostMemory::pageable, true},
     {"pinned", "pinned", workload::HostMemory::pinned, false},
     {"pinned_blocking", "pinned, blocking", workload::HostMemory::pinned, true},
     {"mapped", "mapped", workload::HostMemory::mapped, true}}};

// Also the stem of its findings' ids.
inline std::string transfer_job_name(const Direction& direction, const Route& route) {
    return fmt::format("transfer/{}/{}", name_of(direction.command), route.name);
}

inline std::string best_transfer_name(const Direction& direction) {
    return fmt::format("transfer/{}/best", name_of(direction.command));
}

// What the suite reports.
namespace kinds {

// Tolerances. A host's own drift moves all that is compared by more than the default one.
constexpr double steady = 0.1;      // the best of several visits
constexpr double launching = 0.12;  // the same, but it follows the host's speed
constexpr double lucky = 0.15;      // the fastest samples, which follow it more closely
constexpr double unsteady = 0.5;    // a compiler's work, which follows it in full
constexpr double one_trial = 0.6;   // one short trial in each process
constexpr double wild = 1;          // a tail, or a call that takes a microsecond or allocates
constexpr double staged = 1.5;      // set by the host's memory; its case is held to less, beside a memcpy
constexpr double notable_cores = 0.5;

inline const FindingKind launch{"launch", "ns", "launch time",
                                MetricRule{.gating = true, .tolerance = launching}};
inline const FindingKind fastest_launch{"launch/fastest", "ns", "the fastest launch time",
                                        MetricRule{.gating = true, .tolerance = lucky}};
inline const FindingKind profiled_launch{"launch/profiling", "ns", "launch time with profiling",
                                         MetricRule{.tolerance = lucky}};
inline const FindingKind launch_tail{"launch/tail", "ns", "the tail of launch time",
                                     MetricRule{.aspect = Aspect::tail, .tolerance = wild}};
inline const FindingKind launch_rate{"launch/rate/*", "launches/s", "the launch rate (host threads: *)",
                                     MetricRule{.higher_is_better = true, .tolerance = one_trial}};

inline FindingKind launch_part(const char* id, Place place) {
    return {id, "ns", fmt::format("a launch's {}", name_of(place)),
            MetricRule{.place = place, .by_events = place != Place::enqueue, .part_of = launch.id}};
}
inline const FindingKind launch_call = launch_part("launch/call", Place::enqueue);
inline const FindingKind launch_queue = launch_part("launch/queue", Place::queue);
inline const FindingKind launch_execution = launch_part("launch/execution", Place::execution);
inline const FindingKind launch_wake_up = launch_part("launch/wake_up", Place::wake_up);

// A CUDA program seldom waits for one launch, so the cost of one among many gates too. It takes so little
// time that the usual absolute tolerance would hide a sixth of it.
constexpr double least_batched_change_ns = 100;
inline const FindingKind batched_launch{"batched_launch", "ns", "the time of a launch among many",
                                        MetricRule{.gating = true,
                                                   .tolerance = launching,
                                                   .least_change = least_batched_change_ns,
                                                   .paired_tolerance = 0.05,
                                                   .paired_least_change = least_batched_change_ns},
                                        cuda_api};
inline FindingKind batched_part(const char* id, Place place) {
    return {id, "ns", fmt::format("a batched launch's {}", name_of(place)),
            MetricRule{.place = place, .part_of = batched_launch.id}, cuda_api};
}
inline const FindingKind batched_call = batched_part("batched_launch/call", Place::enqueue);
inline const FindingKind batched_rest = batched_part("batched_launch/queue", Place::queue);

// Of a step and a number of nodes.
inline const FindingKind graph_step{"graph/*/*", "ns", "the time to * a graph of *",
                                    MetricRule{.tolerance = one_trial}, cuda_api};

inline MetricRule rate_rule(double tolerance, bool gating = false) {
    return {.place = Place::transfer, .gating = gating, .higher_is_better = true, .tolerance = tolerance};
}
inline FindingKind transfer_rate(const Direction& direction, const Route& route) {
    return {transfer_job_name(direction, route) + "/rate", "GB/s",
            fmt::format("the {} rate ({})", name_of(direction.command), route.label),
            rate_rule(route.staged() ? staged : one_trial)};
}
inline FindingKind transfer_latency(const Direction& direction, const Route& route) {
    return {transfer_job_name(direction, route) + "/latency", "ns",
            fmt::format("the {} latency ({})", name_of(direction.command), route.label),
            MetricRule{.place = Place::transfer,
                       .tolerance = one_trial,
                       .chance_cost = chance_cost_ns({direction.command, route.memory, route.blocking}, 1)}};
}
inline FindingKind best_rate(const Direction& direction) {
    return {best_transfer_name(direction) + "/rate", "GB/s",
            fmt::format("the best {} rate", name_of(direction.command)), rate_rule(steady, /*gating=*/true)};
}
inline FindingKind best_latency(const Direction& direction) {
    return {best_transfer_name(direction) + "/latency", "ns",
            fmt::format("the best {} latency", name_of(direction.command)),
            MetricRule{.place = Place::transfer, .tolerance = lucky}};
}
inline const FindingKind duplex_in_turn{"transfer/duplex/in_turn", "GB/s", "the rate both ways in turn"};
inline const FindingKind duplex_together{"transfer/duplex/together", "GB/s", "the rate both ways at once",
                                         rate_rule(one_trial)};

inline const FindingKind cold_build{"build/cold", "ns", "cold build time",
                                    MetricRule{.place = Place::build, .tolerance = unsteady}};
inline const FindingKind cached_build{
    "build/cached", "ns", "cached build time",
    MetricRule{.place = Place::build, .gating = true, .tolerance = unsteady}};
inline const FindingKind create{"*/create", "ns", "the time to create a *",
                                MetricRule{.tolerance = wild, .least_change = 10 * microsecond}};
inline const FindingKind release{"*/release", "ns", "the time to release a *"};
inline const FindingKind first_use{"buffer/first_use", "ns", "the time of a buffer's first fill"};
inline const FindingKind lazy_launch{"module/first_launch", "ns", "the first launch from a new module",
                                     MetricRule{.tolerance = one_trial}, cuda_api};
inline const FindingKind call{"call/*", "ns", "the time of a call of *"};
inline const FindingKind any_call{"call", "", "the time of cheap calls"};  // only when none was measured
inline const FindingKind waiting{"waiting/*", "cores",
                                 "the share of a core, up to one, that waiting takes (*)",
                                 MetricRule{.place = Place::wake_up, .least_change = notable_cores}};

}  // namespace kinds

Jobs plan(const Planning& planning);

// A positive quantity, from one summary for each process of the job. Its summary is `before`, the value
// and `after`; without summaries it is not measured.
Finding quantity(const Readings& readings, std::string_view job, const FindingKind& kind, Values per_process,
                 std::string_view before, std::string_view after = {});

// Does nothing for a finding without a value.
void add_row(Intervals& plot, std::string label, std::string group, const Finding& finding);

Findings judge_launches(const Readings& readings);
Findings judge_graphs(const Readings& readings);
Findings judge_waiting(const Readings& readings);
Findings judge_lifetimes(const Readings& readings);
Findings judge_cheap_calls(const Readings& readings);
Findings judge_transfers(const Readings& readings);

}  // namespace tickproof::suites::overheads
