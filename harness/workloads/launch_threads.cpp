// How fast the host's threads can launch kernels.

#include <future>

#include "stats/random.hpp"
#include "workloads/stepper.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

struct Burst {
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;
};

struct Launcher {
    Stepper stepper;
    std::unique_ptr<EventSlots> last;
};

Burst launch_burst(Launcher& launcher, std::int64_t launches) {
    const std::int64_t begin_ns = host_now_ns();
    for (std::int64_t launch = 1; launch < launches; ++launch) {
        launcher.stepper.launch();
    }
    launcher.stepper.launch(launcher.last.get());
    launcher.last->wait(1);
    const std::int64_t end_ns = host_now_ns();
    launcher.last->release(0);
    return {begin_ns, end_ns};
}

// From the first launch of any thread to the last completion. No thread starts before all exist.
std::int64_t launch_together_ns(std::span<Launcher> launchers, std::int64_t launches) {
    std::vector<std::future<Burst>> threads;
    std::promise<void> start;  // destroyed first, which frees the threads if another cannot be made
    const std::shared_future<void> started = start.get_future();
    for (Launcher& launcher : launchers) {
        threads.push_back(std::async(std::launch::async, [&launcher, started, launches] {
            started.get();
            return launch_burst(launcher, launches);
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
    DeviceContext& driver = context.driver();
    const auto parameters = context.parameters<workload::LaunchThreads>();
    std::vector<int> counts = parameters.threads;
    std::vector<Launcher> launchers;
    for (int thread = 0; thread < std::ranges::max(counts); ++thread) {
        launchers.push_back(
            {{driver, driver.queue(TimingMethod::none, thread), driver.kernel("advance", "advance", ""),
              context.seed() + 2 * launchers.size(), 1},
             driver.reserve_events(1)});
        launch_burst(launchers.back(), 1);  // a driver may compile at the first launch
    }
    Random random(context.seed());
    const std::int64_t limit_ns = host_now_ns() + parameters.budget_ns;
    for (std::int64_t round = 0; round < parameters.rounds; ++round) {
        shuffle(counts, random);
        for (const int count : counts) {
            context.record(fmt::format("threads_{}_ns", count),
                           launch_together_ns(std::span(launchers).first(count), parameters.launches));
            context.progress();
        }
        if (host_now_ns() > limit_ns) {
            break;
        }
    }
    std::ranges::for_each(launchers, &Stepper::verify, &Launcher::stepper);
}

const Registration<Workload> launch_threads_workload{
    {.name = workload::LaunchThreads::name,
     .description = "Host threads launch tiny kernels as fast as they can.",
     .run = launch_from_threads}};

}  // namespace
}  // namespace tickproof
