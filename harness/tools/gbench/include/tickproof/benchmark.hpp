#pragma once

// Times an OpenCL launch inside a Google Benchmark, with a timer that is checked.

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "benchmark_detail.hpp"

namespace tickproof {

// New members are added at the end, with defaults that change nothing.
struct LaunchOptions {
    std::string events;   // perf events to count for each launch: "page-faults,task-clock"
    double floor_ns = 0;  // the launch cannot take less, so a shorter reading is a fault of the timer
};

// Enqueues one command, stores its event and returns the call's status. The event is released for you.
using Enqueue = std::function<cl_int(cl_event*)>;

// Takes the place of the benchmark's loop: one launch to warm up, then one for each iteration. Register the
// benchmark with UseManualTime(); its time is the event's END - START, uncorrected. The queue needs
// CL_QUEUE_PROFILING_ENABLE. A fault of the timer, and any other failure, goes to state.SkipWithError().
inline void time_launches(benchmark::State& state, cl_command_queue queue, const Enqueue& enqueue,
                          const LaunchOptions& options = {}) {
    // Compiled with the caller, because State's layout differs between releases of Google Benchmark.
    class StateLoop final : public detail::BenchmarkLoop {
    public:
        StateLoop(benchmark::State& of, const Enqueue& launch) : state_(of), enqueue_(launch) {}

        int threads() override { return state_.threads(); }
        bool keep_running() override { return state_.KeepRunning(); }
        cl_int enqueue(cl_event* event) override { return enqueue_(event); }
        void set_time(double seconds) override { state_.SetIterationTime(seconds); }
        void set_counter(const char* name, double value) override {
            state_.counters[name] = benchmark::Counter(value, benchmark::Counter::kAvgThreads);
        }
        void fail(const char* message) override { state_.SkipWithError(message); }

    private:
        benchmark::State& state_;
        const Enqueue& enqueue_;
    } loop(state, enqueue);
    detail::run_launches(loop, queue, options.events.c_str(), options.floor_ns);
}

}  // namespace tickproof
