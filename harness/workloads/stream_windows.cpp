#include <algorithm>
#include <chrono>
#include <thread>

#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// One counted window for each variant in each block: `launches` passes over `size` bytes, or, for size 0, as
// long a pause as the variant's idle time. The series `bytes` has each window's size.
void run_stream_windows(TrialContext& context) {
    const Timing& timing = context.job().timing;
    Session& session = context.session();
    const auto largest = static_cast<std::size_t>(std::ranges::max(timing.variants, {}, &Variant::size).size);
    const auto seed = static_cast<cl_uint>(context.seed());
    const cl::Buffer input = patterned_buffer(session, largest, seed);
    const cl::Buffer output = poisoned_buffer(session, largest);
    cl::Kernel kernel = session.kernel("stream", "stream");
    kernel.setArg(0, input);
    kernel.setArg(1, output);
    const std::size_t group = group_size(session, kernel);

    const auto pass_over = [&](const Variant& variant, std::int64_t launches) {
        cl::Event last;
        for (std::int64_t launch = 0; launch < launches && variant.size > 0; ++launch) {
            session.queue().enqueueNDRangeKernel(kernel, cl::NullRange, variant.size / sizeof(cl_uint4),
                                                 group, nullptr, launch + 1 == launches ? &last : nullptr);
        }
        if (variant.size > 0) {
            last.wait();
        }
        std::this_thread::sleep_for(std::chrono::nanoseconds(variant.idle_ns));
    };
    for (int block = 0; block < timing.blocks; ++block) {
        for (const Variant& variant : timing.variants) {
            // The cache then holds at the window's start what it will hold at its end.
            pass_over(variant, 1);
            context.counted([&] { pass_over(variant, context.job().number("launches")); });
            context.record("bytes", variant.size);
            context.progress();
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
