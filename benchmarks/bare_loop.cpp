// The host time of an empty launch under the harness, against bare loops on the same queue, on the first GPU
// or else the first device, and under CUDA too where it has one: bare_loop [PROCESSES]. Exits with 1 when the
// target is missed.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "counters/trial_counters.hpp"
#include "device/cuda/backend.hpp"
#include "device/cuda/objects.hpp"
#include "device/opencl/backend.hpp"
#include "device/opencl/events.hpp"
#include "model/error.hpp"
#include "runner/local_context.hpp"
#include "runner/survey.hpp"
#include "runner/timing_loop.hpp"
#include "stats/estimate.hpp"
#include "stats/random.hpp"
#include "target.hpp"
#include "workloads/pattern.hpp"

namespace tickproof {
namespace {

constexpr double opencl_target = 1.01;
constexpr double cuda_target = 1.02;
constexpr int default_processes = 8;

// A block is one visit of the overheads suite. A round runs one block of each loop, in a random order.
constexpr int warmup_launches = 10;
constexpr int timed_launches = 60;
constexpr int rounds = 50;

// The target is about the first two. The others show where a difference comes from.
enum Loop : std::size_t { bare, harness, with_arguments, with_stamps, no_body, loops };
constexpr std::array<const char*, loops> labels{"bare loop", "harness", "bare, setting arguments",
                                                "bare, reading stamps", "bare, a kernel with no body"};

// They launch the kernel that the harness does, a chain of no steps, so that only the loop differs.
class OpenClLoops {
public:
    static constexpr std::size_t count = loops;
    static constexpr bool profiling = true;

    explicit OpenClLoops(DeviceContext& driver) : OpenClLoops(driver, opencl_session(driver)) {}

    OpenClLoops(DeviceContext& driver, Session& session)
        : queue_(session.queue(true)()),
          results_(unwrap(*poisoned_buffer(driver, kibibyte))),
          chain_(session.kernel("chain", "chain")),
          nothing_(build_program(session.context(), "kernel void nothing() {}"), "nothing") {
        chain_.setArg(0, results_);
        set_slot_and_steps();
        chain_.setArg<cl_uint>(3, 1);
        chain_.setArg<cl_uint>(4, 1);
    }

    double median_ns(Loop loop) {
        std::array<double, warmup_launches + timed_launches> times_ns{};
        cl_kernel kernel = loop == no_body ? nothing_() : chain_();
        const std::size_t one = 1;
        for (double& time_ns : times_ns) {
            if (loop == with_arguments) {
                set_slot_and_steps();
            }
            cl_event event = nullptr;
            const std::int64_t begin_ns = host_now_ns();
            const cl_int enqueued =
                clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &one, &one, 0, nullptr, &event);
            const cl_int waited = clWaitForEvents(1, &event);
            time_ns = static_cast<double>(host_now_ns() - begin_ns);
            check(enqueued, "clEnqueueNDRangeKernel");
            check(waited, "clWaitForEvents");
            if (loop == with_stamps) {
                read_stamps(event);
            }
            clReleaseEvent(event);
        }
        return median(std::span(times_ns).last(timed_launches));
    }

private:
    void set_slot_and_steps() {
        chain_.setArg<cl_uint>(1, 0);
        chain_.setArg<cl_uint>(2, 0);
    }

    cl_command_queue queue_;
    cl::Buffer results_;
    cl::Kernel chain_;
    cl::Kernel nothing_;
};

// A launch and a synchronize, with no events.
class CudaLoops {
public:
    static constexpr std::size_t count = 2;
    static constexpr bool profiling = false;

    explicit CudaLoops(DeviceContext& driver)
        : stream_(cuda::untimed_stream(driver)),
          results_(poisoned_buffer(driver, kibibyte)),
          module_(cuda::create(cuda::api().cuModuleLoadDataEx, cuda::built_in_ptx("chain"), 0, nullptr,
                               nullptr)) {
        cuda::api().cuModuleGetFunction(&chain_, module_.get(), "chain");
    }

    double median_ns(Loop /*loop*/) {
        const cuda::Driver& api = cuda::api();
        cuda::Address results = cuda::address_of(results_.get());
        std::uint32_t zero = 0;
        std::uint32_t one = 1;
        std::array<void*, 5> arguments{&results, &zero, &zero, &one, &one};
        std::array<double, warmup_launches + timed_launches> times_ns{};
        for (double& time_ns : times_ns) {
            const std::int64_t begin_ns = host_now_ns();
            api.cuLaunchKernel(chain_, 1, 1, 1, 1, 1, 1, 0, stream_, arguments.data(), nullptr);
            api.cuStreamSynchronize(stream_);
            time_ns = static_cast<double>(host_now_ns() - begin_ns);
        }
        return median(std::span(times_ns).last(timed_launches));
    }

private:
    CUstream_st* stream_;
    std::unique_ptr<Buffer> results_;
    cuda::Owned<CUmod_st> module_;
    CUfunc_st* chain_ = nullptr;
};

// A whole trial, with the counters and the telemetry that a worker gives it.
double harness_median_ns(DeviceContext& driver, const Device& device, TrialCounters& defaults,
                         TelemetryLog& telemetry, bool profiling) {
    const Job job{.workload = workload::Chain{},
                  .timing = {.variants = {{.profiling = profiling}},
                             .warmup_blocks = warmup_launches,
                             .blocks = timed_launches}};
    const std::unique_ptr<Instrument> counters = defaults.open(job.events, device, true);
    counters->start();
    const Trial trial = LocalContext(driver, device, job, 1, [&](TrialContext& context, Command& command) {
                            time_command(context, command, *counters, telemetry);
                        }).run();
    std::array<double, timed_launches> times_ns{};
    std::ranges::transform(
        std::span(trial.samples).last(timed_launches), times_ns.begin(),
        [](const Sample& sample) { return static_cast<double>(sample.host_end_ns - sample.host_begin_ns); });
    return median(times_ns);
}

constexpr std::string_view process_flag = "--one-process";
constexpr std::string_view answer_mark = "medians:";

// Prints each loop's median time and its median ratio to the bare loop of the same round.
template <typename BareLoops>
void measure_in_this_process(const std::string& api, std::uint64_t seed) {
    TrialCounters defaults;  // before the driver, as in a worker, so that they cover its threads
    TelemetryLog telemetry;
    const Device device = choose_device(backend_of(api).list_devices(""), Drivers("", {}, api), "");
    const std::unique_ptr<DeviceContext> driver = open_context(device);
    BareLoops bare_loops(*driver);

    Random random(seed);
    std::array<std::size_t, BareLoops::count> order{};
    std::iota(order.begin(), order.end(), 0);
    std::array<std::array<double, rounds>, BareLoops::count> times_ns{};
    for (int round = 0; round < rounds; ++round) {
        shuffle(order, random);
        for (const std::size_t loop : order) {
            times_ns.at(loop).at(round) = loop == harness ? harness_median_ns(*driver, device, defaults,
                                                                              telemetry, BareLoops::profiling)
                                                          : bare_loops.median_ns(static_cast<Loop>(loop));
        }
    }
    fmt::print("{}", answer_mark);
    for (const auto& loop_ns : times_ns) {
        std::array<double, rounds> ratios{};
        std::ranges::transform(loop_ns, times_ns[bare], ratios.begin(), std::divides());
        fmt::print(" {} {}", median(loop_ns), median(ratios));
    }
    fmt::print(" {}\n", label_of(device));
}

void compare_loops(const std::string& api, int processes, Targets& targets) {
    const std::size_t count = api == cuda_api ? CudaLoops::count : OpenClLoops::count;
    std::array<std::vector<double>, loops> times_ns;
    std::array<std::vector<double>, loops> ratios;
    std::string device;
    for (int process = 0; process < processes; ++process) {
        const Finished child = run_to_end(
            {.arguments = {"/proc/self/exe", std::string(process_flag), api, std::to_string(process)}});
        const std::size_t mark = child.output.find(answer_mark);
        if (!child.ending.succeeded() || mark == std::string::npos) {
            throw Error("measure", child.output);
        }
        std::istringstream answer(child.output.substr(mark + answer_mark.size()));
        for (std::size_t loop = 0; loop < count; ++loop) {
            answer >> times_ns.at(loop).emplace_back() >> ratios.at(loop).emplace_back();
        }
        std::getline(answer >> std::ws, device);
    }

    fmt::print("{}: host time of an empty launch, with 95% intervals over {} processes\n", device, processes);
    for (std::size_t loop = 0; loop < count; ++loop) {
        const Estimate ratio = estimate_positive(ratios.at(loop));
        fmt::print("  {:28}{:7.2f} µs  {:.3f} [{:.3f}, {:.3f}]\n", labels.at(loop),
                   median(times_ns.at(loop)) / 1000, ratio.value, ratio.interval->front(),
                   ratio.interval->back());
    }
    targets.at_most("harness over bare loop", estimate_positive(ratios[harness]).value,
                    api == cuda_api ? cuda_target : opencl_target);
}

}  // namespace
}  // namespace tickproof

int main(int argc, char** argv) try {
    using namespace tickproof;
    if (argc == 4 && argv[1] == process_flag) {
        const std::string api = argv[2];
        (api == cuda_api ? measure_in_this_process<CudaLoops>
                         : measure_in_this_process<OpenClLoops>)(api, std::stoul(argv[3]));
        return 0;
    }
    const int processes = argc > 1 ? std::max(2, std::stoi(argv[1])) : default_processes;
    Targets targets;
    compare_loops(opencl_api, processes, targets);
    if (!backend_of(cuda_api).list_devices("").devices.empty()) {
        compare_loops(cuda_api, processes, targets);
    }
    return targets.exit_code();
} catch (const std::exception& failure) {
    fmt::print(stderr, "{}\n", failure.what());
    return 2;
}
