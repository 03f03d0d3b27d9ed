#include <algorithm>

#include "overheads.hpp"
#include "suite/visits.hpp"

namespace tickproof::suites::overheads {
namespace {

// One byte comes thrice, so that its median is not of the samples that follow a large transfer.
constexpr std::array<std::int64_t, 8> transfer_sizes{
    1, 1, 1, 64, 4 * kibibyte, 64 * kibibyte, mebibyte, 8 * mebibyte};

// Far longer than a launch, and than a driver's brief spin before it sleeps.
constexpr double waited_kernel_ns = 4 * millisecond;
// Still milliseconds on the fastest CPU, and within the turns that any driver allows a loop.
constexpr std::int64_t most_waited_steps = 1 << 21;

// With these, processes on an H100 agree within 1.5% on a launch and a transfer, and 9% on a build.
constexpr int launch_visits = 10;
constexpr int build_visits = 6;
constexpr int transfer_visits = 4;
// Enough that the bus, not the call, takes most of the time.
constexpr std::int64_t visited_bytes = 2 * mebibyte;

// For cases that are slow.
int few_processes(const Profile& profile) {
    return std::max(3, profile.processes / 2);
}

// Both ways at once holds two buffers on the device and two pinned ones.
std::int64_t size_limit(const Device& device) {
    return std::min(device.memory_bytes / 16, device.max_buffer_bytes / 2);
}

void add_launches(Jobs& jobs, const Profile& profile) {
    add_visits(jobs,
               {.name = "launch",
                .workload = workload::Chain{},
                .timing = {.variants = {{.profiling = false}, {.profiling = true}},
                           .warmup_blocks = 10,
                           .blocks = 60,
                           .min_blocks = 20,
                           .budget_ns = 10 * millisecond},
                .processes = profile.processes},
               launch_visits);
    jobs.push_back(
        {.name = "threads",
         .workload = workload::LaunchThreads{.threads = {thread_counts.begin(), thread_counts.end()},
                                             .launches = 200,
                                             .rounds = 3 * profile.effort,
                                             .budget_ns = 30 * millisecond * profile.effort},
         .processes = profile.processes});
}

void add_batches_and_graphs(Jobs& jobs, const Profile& profile) {
    add_visits(jobs,
               {.name = "batch",
                .workload = workload::Chain{},
                .timing = {.variants = {{.profiling = false}},
                           .mode = Mode::batched,
                           .depth = launches_of_a_batch,
                           .warmup_blocks = launches_of_a_batch,
                           .blocks = 5 * launches_of_a_batch},
                .processes = profile.processes},
               launch_visits);
    jobs.push_back(
        {.name = "graphs",
         .workload = workload::Graphs{{graph_sizes.begin(), graph_sizes.end()}, 7 * profile.effort, 3},
         .processes = profile.processes});
}

void add_lifetimes(Jobs& jobs, const Profile& profile, const Device& device) {
    const int repeats = 15 * profile.effort;
    const std::int64_t budget_ns = 30 * millisecond * profile.effort;
    jobs.push_back({.name = "contexts",
                    .workload = workload::Contexts{repeats, budget_ns},
                    .processes = few_processes(profile)});
    // CUDA serves anything smaller from a block that it already has.
    const std::int64_t bytes = is_cuda(device) ? 2 * mebibyte : mebibyte;
    jobs.push_back({.name = "objects",
                    .workload = workload::Objects{repeats, budget_ns, std::min(bytes, size_limit(device))},
                    .processes = profile.processes});
    workload::CheapCalls bursts{.calls = 256, .bursts = 12 * profile.effort};
    jobs.push_back({.name = "calls", .workload = bursts, .processes = profile.processes});
    if (!is_cuda(device)) {
        bursts.user_events = true;
        jobs.push_back({.name = "user_events", .workload = bursts, .processes = profile.processes});
    }
}

// A process is slow to start on a GPU, so there the source is new instead: GPU vendors' drivers cap their
// caches. PoCL does not, and a process is cheap on a CPU.
void add_builds(Jobs& jobs, const Profile& profile, const Device& device) {
    const bool gpu = device.kind == DeviceKind::gpu;
    jobs.push_back({.name = "build/cold",
                    .workload = workload::Builds{.builds = 1, .warm_up = gpu, .unseen = gpu},
                    .processes = few_processes(profile),
                    .own_process = !gpu,
                    .cold_caches = !gpu});
    add_visits(
        jobs,
        {.name = "build/cached", .workload = workload::Builds{.builds = 1}, .processes = profile.processes},
        build_visits);
}

void add_transfers(Jobs& jobs, const Profile& profile, const Device& device) {
    Timing sweep{.variants = {},
                 .warmup_blocks = 1,
                 .blocks = 7 * profile.effort,
                 .budget_ns = 15 * millisecond * profile.effort};
    for (const std::int64_t bytes : transfer_sizes) {
        if (sweep.variants.empty() || bytes <= size_limit(device)) {
            sweep.variants.push_back({.size = bytes, .profiling = false});
        }
    }
    for (const Direction& direction : directions) {
        for (const Route& route : routes) {
            if (!route.exists_on(device)) {
                continue;
            }
            jobs.push_back({.name = transfer_job_name(direction, route),
                            .workload = workload::Transfer{direction.command, route.memory, route.blocking,
                                                           route.staged()},
                            .timing = sweep,
                            .processes = profile.processes});
        }
    }
    for (const Direction& direction : directions) {
        add_visits(jobs,
                   {.name = best_transfer_name(direction),
                    .workload = workload::Transfer{direction.command, workload::HostMemory::pinned},
                    .timing = {.variants = {{.size = 1, .profiling = false},
                                            {.size = std::min(visited_bytes, size_limit(device)),
                                             .profiling = false}},
                               .blocks = 30,
                               .budget_ns = 10 * millisecond},
                    .processes = profile.processes},
                   transfer_visits);
    }
    for (const Mode mode : {Mode::batched, Mode::queues}) {
        jobs.push_back(
            {.name = mode == Mode::queues ? "duplex/together" : "duplex/in_turn",
             .workload = workload::Transfer{workload::TransferCommand::duplex, workload::HostMemory::pinned},
             .timing = {.variants = {sweep.variants.back()},
                        .mode = mode,
                        .depth = 2,
                        .warmup_blocks = 4,
                        .blocks = 14 * profile.effort},
             .block = "duplex",
             .processes = profile.processes});
    }
}

}  // namespace

Jobs plan(const Planning& planning) {
    if (planning.round == 0) {
        return {calibration_job()};
    }
    if (planning.round > 1) {
        return planning.round == 2 ? more_pairs(planning.readings, "batch") : Jobs{};
    }
    const Profile& profile = planning.profile;
    const Device& device = planning.readings.device();
    Jobs jobs;
    add_launches(jobs, profile);
    if (is_cuda(device)) {
        add_batches_and_graphs(jobs, profile);
    }
    add_lifetimes(jobs, profile, device);
    add_builds(jobs, profile, device);
    add_transfers(jobs, profile, device);
    if (const auto chain = read_calibration(planning.readings)) {
        jobs.push_back({.name = "waiting",
                        .workload = workload::Waiting{.steps = std::min(most_waited_steps,
                                                                        chain->steps_for(waited_kernel_ns)),
                                                      .rounds = 2 * profile.effort},
                        .processes = profile.processes});
    }
    return jobs;
}

}  // namespace tickproof::suites::overheads
