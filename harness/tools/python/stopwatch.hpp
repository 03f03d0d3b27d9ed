// Times one call of the caller's code, with the queue held back until the call has enqueued all its work.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "device/caller_queue.hpp"
#include "runner/local_calibration.hpp"

namespace tickproof::python {

// Enqueues work, and gives its events under an API that has one for each command.
using Work = std::function<std::span<void* const>()>;

enum class Gating {
    none,
    queue,
    context,  // the other queues too, where the driver can
};

struct TimingRequest {
    Gating gating = Gating::queue;
    double patience_ns = 0;  // a call that takes longer is waiting for the device, so the gate is opened
    // One of a function's first two calls. It may compile, and may give events from before timing began.
    bool is_early = false;
    bool finishes = false;  // it waits for every queue
};

struct TimedCall {
    std::optional<double>
        event_ns;          // from the first command's start to the last one's end; empty without one
    double busy_ns = 0;    // the device was at work for at least this long, with the timer's bias
    double call_ns = 0;    // the host's time in the call
    double wait_ns = 0;    // the host's time from opening the gate until the work was done
    double finish_ns = 0;  // the part of that after the timed work was done
    bool forced = false;   // the gate had to be opened during the call
    bool held_other_queues = false;
    bool only_kernels = true;
    bool elsewhere = false;
};

class Stopwatch {
public:
    Stopwatch(CallerQueue& queue, const Calibration& calibration);

    // Throws BrokenTimer, and what the work throws. It never leaves the gate shut.
    TimedCall time(const Work& work, const TimingRequest& request);

private:
    class ShutGate;

    void watch(const std::stop_token& stop);
    std::optional<Violation> first_violation(const EventStream& events);

    CallerQueue& queue_;
    const Calibration& calibration_;
    EventStream previous_;
    std::atomic<std::int64_t> deadline_ns_ = 0;  // 0 while the gate is open
    std::atomic<bool> forced_ = false;
    std::jthread watchdog_;
};

}  // namespace tickproof::python
