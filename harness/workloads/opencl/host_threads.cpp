// What the host's threads spend on launching kernels and on waiting for them.
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <span>
#include <vector>

#include "model/units.hpp"
#include "stats/random.hpp"
#include "workloads/opencl/stepper.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

struct Burst {
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;
};

Burst launch_burst(Stepper& stepper, std::int64_t launches) {
    const std::int64_t begin_ns = host_now_ns();
    for (std::int64_t launch = 1; launch < launches; ++launch) {
        stepper.launch();
    }
    cl::Event last;  // clFinish returns early on some drivers
    stepper.launch(&last);
    last.wait();
    return {begin_ns, host_now_ns()};
}

// From the first launch of any thread to the last completion. No thread starts before all exist.
std::int64_t launch_together_ns(std::span<Stepper> steppers, std::int64_t launches) {
    std::vector<std::future<Burst>> threads;
    std::promise<void> start;  // destroyed first, which frees the threads if another cannot be made
    const std::shared_future<void> started = start.get_future();
    for (Stepper& stepper : steppers) {
        threads.push_back(std::async(std::launch::async, [&stepper, started, launches] {
            started.get();
            return launch_burst(stepper, launches);
        }));
    }
    start.set_value();
    Burst whole = threads.front().get();
    for (std::future<Burst>& thread : std::span(threads).subspan(1)) {
        const Burst burst = thread.get();
        whole = {std::min(whole.begin_ns, burst.begin_ns), std::max(whole.end_ns, burst.end_ns)};
    }
    return whole.end_ns - whole.begin_ns;
}

// Only a thread's last launch has an event.
void launch_from_threads(TrialContext& context) {
    Session& session = opencl_session(context.driver());
    const auto parameters = context.parameters<workload::LaunchThreads>();
    std::vector<int> counts = parameters.threads;
    std::vector<Stepper> steppers;
    for (int thread = 0; thread < std::ranges::max(counts); ++thread) {
        steppers.emplace_back(session.queue(false, thread), session.kernel("advance", "advance"),
                              context.seed() + 2 * steppers.size(), 1);
        launch_burst(steppers.back(), 1);  // a driver may compile at the first launch
    }
    Random random(context.seed());
    const std::int64_t limit_ns = host_now_ns() + parameters.budget_ns;
    for (std::int64_t round = 0; round < parameters.rounds; ++round) {
        shuffle(counts, random);
        for (const int count : counts) {
            context.record(fmt::format("threads_{}_ns", count),
                           launch_together_ns(std::span(steppers).first(count), parameters.launches));
            context.progress();
        }
        if (host_now_ns() > limit_ns) {
            break;
        }
    }
    std::ranges::for_each(steppers, &Stepper::verify);
}

std::int64_t cpu_time_ns(clockid_t clock) {
    timespec used{};
    clock_gettime(clock, &used);
    return used.tv_sec * second + used.tv_nsec;
}

// The launch is inside the bracket too, because some drivers do the work in it.
template <typename Wait>
void time_wait(TrialContext& context, Stepper& stepper, const std::string& way, Wait wait) {
    // On a CPU device the process's other threads are the device.
    const clockid_t clock =
        context.device().kind == DeviceKind::cpu ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID;
    cl::Event done;
    const std::int64_t begin_ns = host_now_ns();
    const std::int64_t cpu_before_ns = cpu_time_ns(clock);
    stepper.launch(&done);
    wait(done);
    const std::int64_t cpu_ns = cpu_time_ns(clock) - cpu_before_ns;
    context.record(way + "_wall_ns", host_now_ns() - begin_ns);
    context.record(way + "_cpu_ns", cpu_ns);
    context.progress();
}

void wait_for_kernels(TrialContext& context) {
    Session& session = opencl_session(context.driver());
    const auto parameters = context.parameters<workload::Waiting>();
    const auto stepper_of = [&](std::int64_t steps) {
        return Stepper(session.queue(), session.kernel("advance", "advance"), context.seed(),
                       static_cast<cl_uint>(steps));
    };
    Stepper first = stepper_of(1);  // a driver may compile at the first launch
    first.launch();
    first.verify();
    Stepper stepper = stepper_of(parameters.steps);
    for (std::int64_t round = 0; round < parameters.rounds; ++round) {
        time_wait(context, stepper, "events", [](const cl::Event& done) { done.wait(); });
        time_wait(context, stepper, "finish", [&](const cl::Event& /*done*/) { stepper.finish(); });
        time_wait(context, stepper, "read", [&](const cl::Event& /*done*/) { stepper.read(); });
    }
    stepper.verify();
}

const Registration<Workload> launch_threads_workload{
    {.name = workload::LaunchThreads::name,
     .description = "Host threads launch tiny kernels as fast as they can.",
     .run = launch_from_threads}};

const Registration<Workload> waiting_workload{
    {.name = workload::Waiting::name,
     .description = "Reads the CPU time that each way of waiting for a kernel takes.",
     .run = wait_for_kernels}};

}  // namespace
}  // namespace tickproof
