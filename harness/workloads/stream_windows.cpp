#include <algorithm>
#include <chrono>
#include <thread>

#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// The series `bytes` has each window's size.
void run_stream_windows(TrialContext& context) {
    constexpr std::size_t bytes_an_item = 16;
    const Timing& timing = context.job().timing;
    const std::int64_t launches_a_window = context.parameters<workload::StreamWindows>().launches;
    DeviceContext& driver = context.driver();
    const auto largest = static_cast<std::size_t>(std::ranges::max(timing.variants, {}, &Variant::size).size);
    const auto seed = static_cast<std::uint32_t>(context.seed());
    const std::unique_ptr<Buffer> input = patterned_buffer(driver, largest, seed);
    const std::unique_ptr<Buffer> output = poisoned_buffer(driver, largest);
    const std::unique_ptr<Kernel> kernel = driver.kernel("stream", "stream", "");
    kernel->set_all(input, output);
    const std::size_t group = group_size(driver, *kernel);
    Queue& queue = driver.untimed_queue();

    const auto pass_over = [&](const Variant& variant, std::int64_t launches) {
        if (variant.size > 0) {
            const op::Launch pass{kernel.get(), variant.size / bytes_an_item, group};
            for (std::int64_t launch = 1; launch < launches; ++launch) {
                queue.enqueue(pass, nullptr, 0);
            }
            queue.run(pass);
        }
        std::this_thread::sleep_for(std::chrono::nanoseconds(variant.idle_ns));
    };
    for (int block = 0; block < timing.blocks; ++block) {
        for (const Variant& variant : timing.variants) {
            // The cache then holds at the window's start what it will hold at its end.
            pass_over(variant, 1);
            context.counted([&] { pass_over(variant, launches_a_window); });
            context.record("bytes", variant.size);
            context.progress();
        }
    }
    verify_buffer(driver, *output, {0, largest},
                  [seed](std::size_t index) { return pattern_word(seed, index) * 3U; });
}

const Registration<Workload> stream_windows_workload{
    {.name = workload::StreamWindows::name,
     .description = "Streams a known number of bytes through the device in each counted window.",
     .run = run_stream_windows}};

}  // namespace
}  // namespace tickproof
