// The loop behind tickproof::time_launches.

#include <fmt/format.h>

#include <cmath>
#include <future>
#include <map>
#include <mutex>

#include "device/opencl/backend.hpp"
#include "device/opencl/events.hpp"
#include "device/opencl/inventory.hpp"
#include "model/units.hpp"
#include "runner/local_calibration.hpp"
#include "system/time.hpp"
#include "tickproof/benchmark_detail.hpp"
#include "tools/gbench/launch_counters.hpp"

namespace tickproof {
namespace {

// Google Benchmark launches until the times add up, which readings of zero never do.
constexpr double most_launches_without_time = 1000;

// Measures once for each device in the process, in a context of its own. Throws for a broken timer, each
// time.
const Calibration& calibration_of(const cl::Device& device) {
    static std::mutex guard;
    // A future keeps a failure as well as a result.
    static std::map<cl_device_id, std::shared_future<Calibration>> known;
    const std::scoped_lock lock(guard);
    if (!known.contains(device())) {
        // Never released, so that a later sub-device cannot get this handle.
        check(clRetainDevice(device()), "clRetainDevice");
        known[device()] = std::async(std::launch::deferred, [handle = device()] {
            const cl::Device own(handle, true);
            return calibrate_locally(*opencl_context(own), describe_device(own), false);
        });
    }
    return known.at(device()).get();
}

class CheckedLaunches {
public:
    CheckedLaunches(detail::BenchmarkLoop& loop, const cl::CommandQueue& queue, const char* events,
                    double floor_ns)
        : loop_(loop),
          queue_(queue),
          floor_ns_(floor_ns),
          calibration_(calibration_of(queue.getInfo<CL_QUEUE_DEVICE>())),
          counters_(events) {}

    void run() {
        // A first launch may compile the kernel and touch its buffers.
        launch(nullptr);
        double launches = 0;
        double event_ns = 0;
        double host_ns = 0;
        while (loop_.keep_running()) {
            const ObservedEvent& event = launch(&counters_);
            loop_.set_time(event.duration_ns() / second);
            event_ns += event.duration_ns();
            host_ns += event.bracketed().host_ns();
            if (++launches >= most_launches_without_time && event_ns <= 0) {
                throw Error("time the launch", "its events all read zero", "Time longer work.");
            }
        }
        if (launches > 0) {
            report(event_ns / launches, host_ns / launches);
        }
    }

private:
    const ObservedEvent& launch(LaunchCounters* counters) {
        cl::Event event;
        if (counters != nullptr) {
            counters->start();
        }
        const std::int64_t begin_ns = host_now_ns();
        check(loop_.enqueue(&event()), "the enqueue function");
        if (event() == nullptr) {
            throw Error("time the launch", "it gave no event", "Pass the cl_event* on to the enqueue call.");
        }
        wait_for_event(event());
        const std::int64_t end_ns = host_now_ns();
        if (counters != nullptr) {
            counters->stop();
        }
        if (event.getInfo<CL_EVENT_COMMAND_QUEUE>()() != queue_()) {
            throw Error("time the launch", "its event is of another queue",
                        "Give time_launches the queue that the launch uses.");
        }
        only_kernels_ = only_kernels_ && event.getInfo<CL_EVENT_COMMAND_TYPE>() == CL_COMMAND_NDRANGE_KERNEL;
        return checked(
            {.stamps = read_stamps(event()), .host_ns = {{begin_ns, end_ns}}, .floor_ns = floor_ns_});
    }

    // The previous event shows a repeat or a jump, and the first a clock that drifts.
    const ObservedEvent& checked(const ObservedEvent& event) {
        if (witnesses_.size() == 3) {
            witnesses_.erase(witnesses_.begin() + 1);
        }
        witnesses_.push_back(event);
        const StampVerdict verdict = find_stamp_faults({&witnesses_, 1}, calibration_.ticks);
        if (!verdict.violations.empty()) {
            const Violation& violation = verdict.violations.back();
            throw BrokenTimer(violation.fault, "in a launch of the benchmark, " + violation.evidence);
        }
        return witnesses_.back();
    }

    void report(double raw_ns, double host_ns) {
        for (const auto& [event, mean] : counters_.means()) {
            loop_.set_counter(event.c_str(), mean);
        }
        loop_.set_counter("raw_ns", raw_ns);
        loop_.set_counter("host_ns", host_ns);
        if (calibration_.tick_ns) {
            loop_.set_counter("tick_ns", *calibration_.tick_ns);
        }
        // A transfer has a bias of its own, which the chain does not show.
        if (calibration_.bias_ns && only_kernels_) {
            loop_.set_counter("bias_ns", *calibration_.bias_ns);
            loop_.set_counter("corrected_ns", raw_ns - *calibration_.bias_ns);
        }
    }

    detail::BenchmarkLoop& loop_;
    const cl::CommandQueue& queue_;
    double floor_ns_;
    const Calibration& calibration_;
    LaunchCounters counters_;
    EventStream witnesses_;
    bool only_kernels_ = true;
};

void check_call(const cl::CommandQueue& queue, int threads, std::string_view events, double floor_ns) {
    if ((queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_PROFILING_ENABLE) == 0) {
        throw Error("time the launch", "its queue gives no stamps",
                    "Create the queue with CL_QUEUE_PROFILING_ENABLE.");
    }
    if (threads > 1 && !events.empty()) {
        throw Error("count events", "each of the benchmark's threads would count the others' launches too",
                    "Count with one thread.");
    }
    if (!std::isfinite(floor_ns) || floor_ns < 0) {
        throw Error("time the launch", fmt::format("floor_ns is {}", floor_ns),
                    "Give a duration, or 0 for none.");
    }
}

}  // namespace

void detail::run_launches(BenchmarkLoop& loop, cl_command_queue queue, const char* events, double floor_ns) {
    const auto fail = [&loop](const std::string& message) { loop.fail(("tickproof: " + message).c_str()); };
    try {
        const cl::CommandQueue held(queue, true);
        check_call(held, loop.threads(), events, floor_ns);
        CheckedLaunches(loop, held, events, floor_ns).run();
    } catch (const Error& error) {
        fail(error.in_full());
    } catch (const WrongAnswer& difference) {
        fail(fmt::format("the device gave a wrong answer: {}", difference.what()));
    } catch (const cl::Error& failure) {
        fail(fmt::format("{} gave {}", failure.what(), status_name(failure.err())));
    } catch (const std::exception& failure) {
        fail(failure.what());
    }
}

}  // namespace tickproof
