#include <algorithm>
#include <chrono>
#include <thread>

#include "workloads/pattern.hpp"
#include "workloads/registry.hpp"

namespace tickproof {
namespace {

// One counted window for each arm in each block: `launches` passes over `size` bytes, or, for size 0, as
// long a pause as the arm's idle time. The series `bytes` has each window's size.
void run_stream_windows(Bench& bench) {
    const Timing& timing = bench.job().timing;
    Session& session = bench.session();
    const auto largest = static_cast<std::size_t>(std::ranges::max(timing.arms, {}, &Arm::size).size);
    const auto seed = static_cast<cl_uint>(bench.seed());
    const cl::Buffer input = patterned_buffer(session, largest, seed);
    const cl::Buffer output = poisoned_buffer(session, largest);
    cl::Kernel kernel = session.kernel("stream", "stream");
    kernel.setArg(0, input);
    kernel.setArg(1, output);
    const std::size_t group = group_size(session, kernel);

    const auto pass_over = [&](const Arm& arm, std::int64_t launches) {
        cl::Event last;
        for (std::int64_t launch = 0; launch < launches && arm.size > 0; ++launch) {
            session.queue().enqueueNDRangeKernel(kernel, cl::NullRange, arm.size / sizeof(cl_uint4), group,
                                                 nullptr, launch + 1 == launches ? &last : nullptr);
        }
        if (arm.size > 0) {
            last.wait();
        }
        std::this_thread::sleep_for(std::chrono::nanoseconds(arm.idle_ns));
    };
    for (int block = 0; block < timing.blocks; ++block) {
        for (const Arm& arm : timing.arms) {
            // The cache then holds at the window's start what it will hold at its end.
            pass_over(arm, 1);
            bench.counted([&] { pass_over(arm, bench.job().number("launches")); });
            bench.record("bytes", arm.size);
            bench.progress();
        }
    }
    verify_buffer(session, output, {0, largest},
                  [seed](std::size_t index) { return pattern_word(seed, index) * 3U; });
}

const Registration<Workload> stream_windows_workload{
    {.name = "stream_windows",
     .description = "Streams a known number of bytes through the device in each counted window.",
     .run = run_stream_windows}};

}  // namespace
}  // namespace tickproof
