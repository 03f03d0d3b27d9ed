#include <algorithm>
#include <cmath>

#include "suite/visits.hpp"
#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

Job ladder_job(std::string name, const std::vector<std::int64_t>& sizes, int blocks, const Profile& profile) {
    Job job{.name = std::move(name),
            .timing = {.variants = {}, .blocks = blocks * profile.effort},
            .processes = profile.processes};
    for (const std::int64_t size : sizes) {
        job.timing.variants.push_back({.size = size});
    }
    return job;
}

std::vector<std::int64_t> by_fours(std::int64_t first, std::int64_t limit) {
    std::vector<std::int64_t> sizes;
    for (std::int64_t size = first; size <= limit; size *= 4) {
        sizes.push_back(size);
    }
    return sizes;
}

// Lengths of a kind alternate in one trial. A long kernel lets the host fall asleep, so short ones keep
// apart.
Jobs kernel_jobs(const Device& device, const ChainCalibration& chain, const Profile& profile) {
    std::vector<std::int64_t> brief = by_fours(chain.steps_for(250), chain.steps_for(100 * microsecond));
    const std::vector<std::int64_t> medium = by_fours(4 * brief.back(), chain.steps_for(4 * millisecond));
    brief.insert(brief.begin(), 0);
    const std::int64_t longest = std::llround(100 * millisecond / chain.step_ns);

    // An empty kernel leads each block of long ones, and takes the cost of a first launch in their place.
    Job long_job = ladder_job("kernel/long", {0, longest / 5, longest}, 1, profile);
    long_job.timing.warmup_blocks = 0;
    long_job.timing.shuffled = false;
    // They take most of the time, and on a GPU hardly differ from process to process or timer to timer.
    long_job.processes /= device.kind == DeviceKind::gpu ? 2 : 1;
    Jobs jobs{ladder_job("kernel/short", brief, 80, profile), ladder_job("kernel/medium", medium, 9, profile),
              long_job};
    for (Job& job : jobs) {
        job.workload = workload::Chain{.own_clock = true};
    }
    return jobs;
}

// The same ladder under one of CUDA's other timers.
Jobs kernel_jobs_under(const Timer& timer, Jobs jobs, const Profile& profile) {
    // As many as make the pair's own cost negligible, without making the long kernels slow to measure.
    constexpr std::array graph_launches{100, 4, 1};
    constexpr std::array graph_blocks{6, 3, 1};
    for (std::size_t length = 0; length < jobs.size(); ++length) {
        Job& job = jobs[length];
        job.name = timer.id + "/" + job.name;
        if (timer.method == TimingMethod::none) {
            std::ranges::for_each(job.timing.variants, [](Variant& variant) { variant.profiling = false; });
            continue;
        }
        job.timing.method = timer.method;
        if (timer.method == TimingMethod::graph) {
            job.timing.graph_launches = graph_launches.at(length);
            job.timing.blocks = graph_blocks.at(length) * profile.effort;
            job.timing.warmup_blocks = std::min(job.timing.warmup_blocks, 1);
        } else if (timer.method == TimingMethod::activity) {
            // CUPTI slows every later launch of its process, and a GPU's counters need it for themselves.
            job.own_process = job.uncounted = true;
            job.block = timer.id;
            job.processes = profile.processes / 2;
            job.timing.budget_ns = 100 * millisecond * profile.effort;
        }
    }
    return jobs;
}

// Large enough to reach the 1% floor, and small enough to fill and check in a moment.
std::int64_t largest_transfer(const Device& device, const std::string& command, const Profile& profile) {
    const bool on_card = device.kind == DeviceKind::gpu && (command == "copy" || command == "fill");
    const std::int64_t with_host =
        (device.kind == DeviceKind::gpu ? 64 : 16) * mebibyte * (profile.effort > 1 ? 16 : 1);
    return std::min(
        {on_card ? 4 * gibibyte : with_host, device.memory_bytes / 16, device.max_buffer_bytes / 2});
}

Jobs transfer_jobs(const Device& device, const std::string& command, const Profile& profile) {
    Jobs jobs{ladder_job(command + "/small", {64, 4 * kibibyte, 64 * kibibyte, 256 * kibibyte}, 30, profile),
              ladder_job(command + "/large", by_fours(mebibyte, largest_transfer(device, command, profile)),
                         4, profile)};
    for (Job& job : jobs) {
        job.workload = workload::Transfer{named<workload::TransferCommand>(command).value()};
        job.timing.warmup_blocks = 1;
        job.timing.budget_ns = 100 * millisecond * profile.effort;
    }
    return jobs;
}

Jobs other_jobs(const Device& device, const ChainCalibration& chain, const Profile& profile) {
    Job markers = ladder_job("marker/alone", {0}, 100, profile);
    Job around = ladder_job("marker/around", {0, chain.steps_for(200 * microsecond), 0}, 20, profile);
    around.timing.mode = Mode::batched;
    around.timing.depth = 3;
    around.timing.shuffled = false;
    markers.timing.variants[0].kind = around.timing.variants[0].kind = around.timing.variants[2].kind =
        VariantKind::marker;

    Job profiling = ladder_job("profiling", {0, 0}, 200, profile);
    profiling.timing.variants[1].profiling = false;
    Jobs jobs = device.capabilities.stamps ? Jobs{markers, around, profiling} : Jobs{markers, profiling};
    if (profile.effort > 1) {
        // A driver's tick has been seen to double after nine seconds.
        jobs.push_back(
            {.name = "aged", .timing = {.blocks = 500, .context_age_ns = 12 * second}, .processes = 2});
    }
    for (Job& job : jobs) {
        job.workload = workload::Chain{};
    }
    return jobs;
}

}  // namespace

const std::vector<Timer>& timers_of(const Device& device) {
    static const std::vector<Timer> of_opencl{
        {"event", "event", "Event time", Channel::event, TimingMethod::events, &event_bias_kind},
        {"host", "host", "Host time", Channel::host}};
    static const std::vector<Timer> of_cuda{
        {"event", "event", "Event time: a plain pair", Channel::event, TimingMethod::events,
         &event_bias_kind},
        {"host", "host", "Host time, with a synchronize", Channel::host, TimingMethod::none},
        {"gated", "gated", "Gated time: a pair behind a gate", Channel::event, TimingMethod::gated,
         &gated_bias_kind},
        {"graph", "graph", "Graph time: a replay, per launch", Channel::event, TimingMethod::graph,
         &graph_bias_kind},
        {"cupti", "CUPTI", "CUPTI time: activity records", Channel::event, TimingMethod::activity,
         &cupti_bias_kind}};
    return is_cuda(device) ? of_cuda : of_opencl;
}

std::span<const char* const> commands_of(const Device& device) {
    static constexpr std::array commands{"kernel", "read", "write", "copy", "fill", "map"};
    return std::span(commands).first(commands.size() - (device.capabilities.map ? 0 : 1));
}

Jobs plan(const Planning& planning) {
    const Device& device = planning.readings.device();
    // CUDA's plain pair holds the host's launch call, so its bias moves from process to process.
    if (planning.round == 2 && is_cuda(device)) {
        return more_pairs(planning.readings, "kernel/short");
    }
    if (planning.round != 1) {
        return planning.round == 0 ? Jobs{calibration_job()} : Jobs{};
    }
    Jobs jobs;
    const auto add = [&jobs](const Jobs& more) { jobs.insert(jobs.end(), more.begin(), more.end()); };
    if (const std::optional<ChainCalibration> chain = read_calibration(planning.readings)) {
        const Jobs kernels = kernel_jobs(device, *chain, planning.profile);
        add(kernels);
        for (const Timer& timer : timers_of(device)) {
            if (timer.method != TimingMethod::events) {
                add(kernel_jobs_under(timer, kernels, planning.profile));
            }
        }
        add(other_jobs(device, *chain, planning.profile));
        add(device.capabilities.stamps ? ageing_jobs(*chain, planning.profile) : Jobs{});
    }
    for (const char* command : commands_of(device).subspan(1)) {
        add(transfer_jobs(device, command, planning.profile));
    }
    std::erase_if(jobs, [](const Job& job) { return job.timing.variants.empty(); });
    return jobs;
}

}  // namespace tickproof::suites::timers
