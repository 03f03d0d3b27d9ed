// What a run keeps away under OpenCL on a GPU: the card's interrupts, and the thread that a user event leaves
// spinning. It has no targets.
#include <fmt/format.h>

#include <future>

#include "model/units.hpp"
#include "runner/survey.hpp"
#include "stats/summary.hpp"
#include "system/card_interrupts.hpp"
#include "workloads/stepper.hpp"

namespace tickproof {
namespace {

constexpr int exit_not_run = 3;

double median_us(int repeats, const auto& work) {
    std::vector<double> times_us(repeats);
    for (double& time_us : times_us) {
        const std::int64_t begin_ns = host_now_ns();
        work();
        time_us = static_cast<double>(host_now_ns() - begin_ns) / microsecond;
    }
    return median(times_us);
}

double small_read_us(DeviceContext& driver, int cpu) {
    const CpuPin pin(cpu);
    std::array<char, 64> host{};
    const std::unique_ptr<Buffer> buffer = poisoned_buffer(driver, host.size());
    const op::Read read{buffer.get(), {0, host.size()}, host.data(), Transport::enqueued};
    return median_us(500, [&] { driver.untimed_queue().run(read); });
}

double launch_from_a_new_thread_us(Stepper& stepper) {
    constexpr int launches = 500;
    const auto burst = [&] {
        for (int launch = 0; launch < launches; ++launch) {
            stepper.launch();
        }
        stepper.read();
    };
    return median_us(15, [&] { std::async(std::launch::async, burst).get(); }) / launches;
}

int measure() {
    const Device device = choose_device(backend_of(opencl_api).list_devices(""), Drivers("", {}, ""), "");
    const std::unique_ptr<DeviceContext> driver = open_context(device);
    Stepper stepper = warm_stepper(*driver, 1, 1);
    const std::vector<int> interrupted = interrupt_cpus(device.pci_address);
    CpuAvoidance threads(1);
    std::vector<int> quiet = threads.all_cpus();
    std::erase_if(quiet, [&](int cpu) { return std::ranges::count(interrupted, cpu) > 0; });
    if (interrupted.empty() || quiet.empty()) {
        fmt::print("Not run: it needs a card whose interrupts go to some CPUs, and not to all.\n");
        return exit_not_run;
    }
    threads.avoid(interrupted);
    fmt::print("A small read, away from the interrupts: {:.1f} µs\n", small_read_us(*driver, quiet.front()));
    fmt::print("With the caller on their CPU: {:.1f} µs\n", small_read_us(*driver, interrupted.front()));
    threads.avoid(quiet);
    fmt::print("With the driver's threads there: {:.1f} µs\n", small_read_us(*driver, quiet.front()));
    threads.avoid(interrupted);

    fmt::print("A launch from a new thread: {:.1f} µs\n", launch_from_a_new_thread_us(stepper));
    {
        const Hold user_event(driver->untimed_queue());
        stepper.launch();
    }
    fmt::print("After a user event: {:.1f} µs\n", launch_from_a_new_thread_us(stepper));
    stepper.verify();
    return 0;
}

}  // namespace
}  // namespace tickproof

int main() {
    try {
        return tickproof::measure();
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "chance_costs: %s\n", failure.what());
        return 2;
    }
}
