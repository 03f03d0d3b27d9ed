#include <vector>

#include "workloads/pattern.hpp"
#include "workloads/registry.hpp"

namespace tickproof {
namespace {

// Every launch has the same shape, because a driver may compile again for a new one.
class PatternWriter {
public:
    PatternWriter(Bench& bench, cl::Kernel kernel, std::size_t bytes)
        : bench_(bench),
          kernel_(std::move(kernel)),
          bytes_(bytes),
          seed_(static_cast<cl_uint>(bench.seed())) {}

    // Records the host time of one launch that fills the buffer, then checks it.
    void time(const std::string& series, const cl::Buffer& buffer) {
        Session& session = bench_.session();
        const cl_ulong words = bytes_ / sizeof(cl_uint);
        const std::size_t group = group_size(session, kernel_);
        kernel_.setArg(0, buffer);
        kernel_.setArg(1, words);
        kernel_.setArg(2, ++seed_);  // so that recycled memory cannot hold the answer already
        cl::Event done;
        bench_.timed(series, [&] {
            session.queue().enqueueNDRangeKernel(kernel_, cl::NullRange, round_up(words, group), group,
                                                 nullptr, &done);
            done.wait();
        });
        verify_buffer(session, buffer, {0, bytes_},
                      [this](std::size_t index) { return pattern_word(seed_, index); });
    }

private:
    Bench& bench_;
    cl::Kernel kernel_;
    std::size_t bytes_;
    cl_uint seed_;
};

// Numbers: `bytes` of each buffer; `series` 1 runs the job's chain straight after the first launch.
void start_up(Bench& bench) {
    constexpr int buffer_pairs = 3;
    const auto bytes = static_cast<std::size_t>(bench.job().number("bytes"));

    bench.timed("platform_ns", [&] { find_device(bench.device()); });
    bench.timed("context_ns", [&] { bench.session().queue(); });
    Session& session = bench.session();
    PatternWriter writer(
        bench, bench.timed("build_ns", [&] { return session.kernel("pattern", "write_pattern"); }), bytes);
    // All are kept, or the allocator would hand out memory that has been touched.
    std::vector<cl::Buffer> buffers{poisoned_buffer(session, bytes)};
    writer.time("first_launch_ns", buffers.back());

    if (bench.job().number("series") != 0) {
        registered<Workload>().at("chain").run(bench);
    }
    for (int pair = 0; pair < buffer_pairs; ++pair) {
        buffers.push_back(poisoned_buffer(session, bytes));
        writer.time("written_launch_ns", buffers.back());
        buffers.emplace_back(session.context(), CL_MEM_READ_WRITE, bytes);
        writer.time("untouched_launch_ns", buffers.back());
    }
}

const Registration<Workload> startup_workload{
    {.name = "startup",
     .description = "Times each step from loading the driver to the first launch on a new buffer.",
     .run = start_up}};

}  // namespace
}  // namespace tickproof
