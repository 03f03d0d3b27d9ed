// The spin kernels under Google Benchmark, on the first GPU: by its own host clock, by event stamps as its
// users write it, and through tickproof::benchmark. The counter `own_ns` is the mean time on the kernel's own
// clock.
//
//   spin_google SPIN.cl [Google Benchmark's options]

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <tickproof/benchmark.hpp>

#include <fstream>
#include <iostream>
#include <sstream>

#include "first_device.hpp"

namespace {

class Spin {
public:
    Spin(const cl::Program& program, std::int64_t wanted_ns)
        : context_(program.getInfo<CL_PROGRAM_CONTEXT>()),
          queue_(context_, CL_QUEUE_PROFILING_ENABLE),
          spun_ns_(context_, CL_MEM_READ_WRITE, sizeof(cl_uint)),
          kernel_(program, "spin") {
        kernel_.setArg(0, spun_ns_);
        kernel_.setArg(1, static_cast<cl_uint>(wanted_ns));
    }

    cl_command_queue queue() const { return queue_(); }

    cl_int enqueue(cl_event* event) const {
        const std::size_t one = 1;
        return clEnqueueNDRangeKernel(queue_(), kernel_(), 1, nullptr, &one, &one, 0, nullptr, event);
    }

    cl::Event launch() const {
        cl::Event done;
        enqueue(&done());
        done.wait();
        return done;
    }

    double mean_own_ns() const {
        constexpr int launches = 20;
        double sum_ns = 0;
        for (int turn = 0; turn < launches; ++turn) {
            launch();
            cl_uint own_ns = 0;
            queue_.enqueueReadBuffer(spun_ns_, CL_TRUE, 0, sizeof own_ns, &own_ns);
            sum_ns += own_ns;
        }
        return sum_ns / launches;
    }

private:
    cl::Context context_;
    cl::CommandQueue queue_;
    cl::Buffer spun_ns_;
    cl::Kernel kernel_;
};

void by_host(benchmark::State& state, const Spin& spin) {
    while (state.KeepRunning()) {
        spin.launch();
    }
}

void by_event(benchmark::State& state, const Spin& spin) {
    while (state.KeepRunning()) {
        const cl::Event done = spin.launch();
        const cl_ulong event_ns = done.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                  done.getProfilingInfo<CL_PROFILING_COMMAND_START>();
        state.SetIterationTime(1e-9 * static_cast<double>(event_ns));
    }
}

void by_package(benchmark::State& state, const Spin& spin) {
    tickproof::time_launches(state, spin.queue(), [&](cl_event* event) { return spin.enqueue(event); });
}

benchmark::internal::Benchmark* add(const char* name, void (*timer)(benchmark::State&, const Spin&),
                                    const cl::Program& program) {
    const auto body = [timer, program](benchmark::State& state) {
        const Spin spin(program, state.range(0));
        timer(state, spin);
        state.counters["own_ns"] = spin.mean_own_ns();
    };
    return benchmark::RegisterBenchmark(name, body)->RangeMultiplier(10)->Range(1'000, 1'000'000);
}

}  // namespace

int main(int argc, char** argv) {
    try {
        benchmark::Initialize(&argc, argv);
        std::ostringstream source;
        source << std::ifstream(argc == 2 ? argv[1] : "").rdbuf();
        const cl::Program program(cl::Context(cl::Device(first_device())), source.str(), true);
        add("host", by_host, program)->UseRealTime();
        add("event", by_event, program)->UseManualTime();
        add("package", by_package, program)->UseManualTime();
        benchmark::RunSpecifiedBenchmarks();
        return 0;
    } catch (const std::exception& failure) {
        std::cerr << "spin_google needs spin.cl and an NVIDIA GPU: " << failure.what() << " failed\n";
        return 2;
    }
}
