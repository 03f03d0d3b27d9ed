// Counts known work after one window that warms up. Every series has one value for each window.
#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "counters/memory_reach.hpp"
#include "model/error.hpp"
#include "system/affinity.hpp"
#include "system/disturbances.hpp"
#include "system/sysfs.hpp"
#include "workloads/known_work.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

int cpu_on_socket(std::int64_t socket) {
    for (const int cpu : allowed_cpus()) {
        if (sysfs::number(fmt::format("/sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu)) ==
            socket) {
            return cpu;
        }
    }
    throw Unsupported(fmt::format("this process may use no CPU of socket {}", socket));
}

std::optional<int> cpu_for_block(const workload::KnownWork& parameters, int block, int blocks) {
    if (parameters.socket) {
        return cpu_on_socket(*parameters.socket);
    }
    if (parameters.tour) {
        // From the first CPU to the last, which on a hybrid processor are of different kinds.
        const std::vector<int> cpus = allowed_cpus();
        return cpus.at((cpus.size() - 1) * block / std::max(1, blocks - 1));
    }
    return parameters.pinned ? std::optional(sched_getcpu()) : std::nullopt;
}

// -1 stands for what the kernel does not tell.
void record_placement(TrialContext& context, const PagePlacement& before_work) {
    unsigned cpu = 0;
    unsigned node = 0;
    getcpu(&cpu, &node);
    const PagePlacement placement = page_placement();
    const auto in_ppm = [](std::optional<double> share) { return share ? std::llround(*share * 1e6) : -1; };
    context.record("remote_pages_ppm", in_ppm(placement.remote_share(static_cast<int>(node))));
    context.record("huge_pages_ppm", in_ppm(placement.huge_share));
    // Of the work's own pages: the rest of the process may lie anywhere.
    const MemoryReach reach = reach_of_new_pages(before_work, placement, static_cast<int>(cpu));
    context.record("other_socket_pages_ppm", in_ppm(reach.other_socket_share));
    context.record("cpuless_pages_ppm", in_ppm(reach.cpuless_share));
}

// The witnesses are read outside the counters, so they saw all that the counters saw. Returns the length.
std::int64_t count_window(TrialContext& context, bool evidence, std::int64_t size, const KnownWork& work,
                          const PagePlacement& before_work = {}) {
    const int cpu = sched_getcpu();
    const std::optional<std::int64_t> interrupts_before = evidence ? interrupts_served(cpu) : std::nullopt;
    std::int64_t done = 0;
    const std::function<void()> counted = [&] { done = work(); };
    rusage before{};
    rusage after{};

    getrusage(RUSAGE_SELF, &before);
    const std::int64_t begin_ticks = tsc_ticks();
    const std::int64_t begin_ns = host_now_ns();
    context.counted(counted);
    const std::int64_t host_ns = host_now_ns() - begin_ns;
    const std::int64_t ticks = tsc_ticks() - begin_ticks;
    getrusage(RUSAGE_SELF, &after);

    if (evidence) {
        const std::optional<std::int64_t> interrupts = interrupts_served(cpu);
        context.record("interrupts", interrupts && interrupts_before ? *interrupts - *interrupts_before : -1);
        record_placement(context, before_work);
    }
    context.record("size", size);
    context.record("done", done);
    context.record("host_ns", host_ns);
    context.record("tsc_ticks", ticks);
    context.record("faults", after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt);
    context.record("switches", after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw);
    context.progress();
    return host_ns;
}

void run_counted_windows(TrialContext& context) {
    const Job& job = context.job();
    const auto parameters = context.parameters<workload::KnownWork>();
    Random random(context.seed());
    const auto count_work = [&](std::int64_t size) {
        const PagePlacement before_work = parameters.evidence ? page_placement() : PagePlacement{};
        return count_window(context, parameters.evidence, size,
                            prepare_known_work(parameters.work, size, parameters.passes, random),
                            before_work);
    };
    std::vector<Variant> variants = job.timing.variants;
    count_work(variants.front().size);
    for (int block = 0; block < job.timing.blocks; ++block) {
        std::optional<CpuPin> pin;
        if (const std::optional<int> cpu = cpu_for_block(parameters, block, job.timing.blocks);
            cpu && !pin.emplace(*cpu).held()) {
            if (!parameters.tour) {
                throw Unsupported(fmt::format("the kernel would not keep the work on CPU {}", *cpu));
            }
        }
        shuffle(variants, random);
        for (const Variant& variant : variants) {
            const std::chrono::nanoseconds length(count_work(variant.size));
            if (parameters.idle) {
                count_window(context, parameters.evidence, 0, [length] {
                    std::this_thread::sleep_for(length);
                    return 0;
                });
            }
        }
    }
}

const Registration<Workload> counted_windows_workload{{
    .name = workload::KnownWork::name,
    .description = "Counts host work whose instructions, faults, switches or bytes are known",
    .run = run_counted_windows,
    .host_only = true,
}};

}  // namespace
}  // namespace tickproof
