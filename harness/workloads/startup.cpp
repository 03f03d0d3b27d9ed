#include <string>
#include <utility>
#include <vector>

#include "model/units.hpp"
#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// Fills a buffer with one launch, records its host time, and checks the result.
class PatternWriter {
public:
    explicit PatternWriter(TrialContext& context)
        : context_(context),
          session_(context.session()),
          kernel_(context.timed("build_ns", [&] { return session_.kernel("pattern", "write_pattern"); })),
          seed_(static_cast<cl_uint>(context.seed())) {}

    void time(const std::string& series, const cl::Buffer& buffer) {
        const std::size_t bytes = buffer.getInfo<CL_MEM_SIZE>();
        const cl_ulong words = bytes / sizeof(cl_uint);
        const std::size_t group = group_size(session_, kernel_);
        kernel_.setArg(0, buffer);
        kernel_.setArg(1, words);
        kernel_.setArg(2, ++seed_);  // so that no earlier launch has left the answer there
        cl::Event done;
        context_.timed(series, [&] {
            session_.queue().enqueueNDRangeKernel(kernel_, cl::NullRange, round_up(words, group), group,
                                                  nullptr, &done);
            done.wait();
        });
        verify_buffer(session_, buffer, {0, bytes},
                      [this](std::size_t index) { return pattern_word(seed_, index); });
    }

private:
    TrialContext& context_;
    Session& session_;
    cl::Kernel kernel_;
    cl_uint seed_;
};

void time_allocation(TrialContext& context, PatternWriter& writer) {
    constexpr int buffer_pairs = 3;
    const auto bytes = static_cast<std::size_t>(context.job().number("bytes"));
    // All are kept, or the allocator would hand out memory that has been touched.
    std::vector<cl::Buffer> buffers{poisoned_buffer(context.session(), bytes)};
    writer.time("new_size_launch_ns", buffers.back());  // a driver may compile again for it
    for (int pair = 0; pair < buffer_pairs; ++pair) {
        buffers.push_back(poisoned_buffer(context.session(), bytes));
        writer.time("written_launch_ns", buffers.back());
        buffers.emplace_back(context.session().context(), CL_MEM_READ_WRITE, bytes);
        writer.time("untouched_launch_ns", buffers.back());
    }
}

// Numbers: `bytes` of the buffers for lazy allocation; `series` 1 also runs the job's Timing on a chain.
void start_up(TrialContext& context) {
    constexpr int later_launches = 3;
    context.timed("platform_ns", [&] { find_device(context.device()); });
    context.timed("context_ns", [&] { context.session().queue(); });
    PatternWriter writer(context);
    const cl::Buffer small = poisoned_buffer(context.session(), 4 * kibibyte);
    writer.time("first_launch_ns", small);

    // As early as can be, while the process and the device are still cold.
    if (context.job().number("series") != 0) {
        registered<Workload>().at("chain").run(context);
    }
    for (int launch = 0; launch < later_launches; ++launch) {
        writer.time("later_launch_ns", small);
    }
    time_allocation(context, writer);
}

const Registration<Workload> startup_workload{
    {.name = "startup",
     .description = "Times each step from loading the driver to the first launch on a new buffer.",
     .run = start_up}};

}  // namespace
}  // namespace tickproof
