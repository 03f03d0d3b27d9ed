#include "tools/python/stopwatch.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace tickproof::python {
namespace {

// So that the watchdog cannot open the gate of a later call than the one that it found overdue.
std::mutex deadline_guard;

void add_times(const EventStream& events, const EnqueuedWork& work, bool held, TimedCall& timed) {
    if (events.empty()) {
        return;
    }
    if (events.front().stampless) {
        timed.event_ns = events.front().duration_ns();
        timed.busy_ns = held ? *timed.event_ns : static_cast<double>(work.after_return_ns.value_or(0));
        return;
    }
    const std::uint64_t origin = events.front().bracketed().begin;
    std::int64_t first_ns = 0;
    std::int64_t last_ns = 0;
    for (const ObservedEvent& event : events) {
        first_ns = std::min(first_ns, elapsed(origin, event.bracketed().begin));
        last_ns = std::max(last_ns, elapsed(origin, event.bracketed().end));
        timed.busy_ns += event.duration_ns();
    }
    timed.event_ns = static_cast<double>(last_ns - first_ns);
    timed.busy_ns = std::min(timed.busy_ns, *timed.event_ns);
}

}  // namespace

// Armed before the gate is closed, since even that call can block.
class Stopwatch::ShutGate {
public:
    ShutGate(Stopwatch& stopwatch, double patience_ns) : stopwatch_(stopwatch) {
        stopwatch.deadline_ns_ = host_now_ns() + std::llround(patience_ns);
    }
    ShutGate(const ShutGate&) = delete;
    ShutGate& operator=(const ShutGate&) = delete;
    ~ShutGate() {
        const std::scoped_lock lock(deadline_guard);
        stopwatch_.deadline_ns_ = 0;
        stopwatch_.queue_.open_gate();
    }

private:
    Stopwatch& stopwatch_;
};

Stopwatch::Stopwatch(CallerQueue& queue, const Calibration& calibration)
    : queue_(queue),
      calibration_(calibration),
      watchdog_([this](const std::stop_token& stop) { watch(stop); }) {}

// A call that synchronizes, allocates or loads a kernel waits for the device, which waits for the gate.
void Stopwatch::watch(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        const std::scoped_lock lock(deadline_guard);
        if (const std::int64_t deadline_ns = deadline_ns_; deadline_ns != 0 && host_now_ns() > deadline_ns) {
            forced_ = true;
            queue_.open_gate();
        }
    }
}

TimedCall Stopwatch::time(const Work& work, const TimingRequest& request) {
    TimedCall timed;
    forced_ = false;
    const std::int64_t begin_ns = host_now_ns();
    std::optional<ShutGate> gate;
    if (request.gating != Gating::none) {
        gate.emplace(*this, request.patience_ns);
        queue_.close_gate();
        timed.held_other_queues = request.gating == Gating::context && queue_.extend_gate();
    }
    queue_.begin();
    const std::int64_t call_begin_ns = host_now_ns();
    const std::span<void* const> events = work();
    timed.call_ns = static_cast<double>(host_now_ns() - call_begin_ns);
    queue_.end(events, request.is_early || forced_);

    const std::int64_t opened_ns = host_now_ns();
    gate.reset();
    queue_.wait();
    const std::int64_t waited_ns = host_now_ns();
    if (request.finishes) {
        queue_.finish();
    }
    const std::int64_t end_ns = host_now_ns();
    timed.wait_ns = static_cast<double>(end_ns - opened_ns);
    timed.finish_ns = static_cast<double>(end_ns - waited_ns);
    timed.forced = forced_;

    EnqueuedWork enqueued = queue_.read();
    timed.only_kernels = enqueued.only_kernels;
    timed.elsewhere = enqueued.elsewhere;
    EventStream observed;
    for (Sample& command : enqueued.commands) {
        command.host_begin_ns = begin_ns;
        command.host_end_ns = end_ns;
        // The caller's events can come in any order, and its queue may be out of order.
        observed.emplace_back(event_of(command)).in_order_queue.reset();
    }
    if (const std::optional<Violation> violation = first_violation(observed); !violation) {
        add_times(observed, enqueued, request.gating != Gating::none && !timed.forced, timed);
    } else if (!request.is_early) {
        throw BrokenTimer(violation->fault, "in a timed call, " + violation->evidence);
    }
    return timed;
}

// The previous call's last event shows a repeat or a jump.
std::optional<Violation> Stopwatch::first_violation(const EventStream& events) {
    if (events.empty()) {
        return std::nullopt;
    }
    EventStream witnesses = previous_;
    witnesses.insert(witnesses.end(), events.begin(), events.end());
    const StampVerdict verdict = find_stamp_faults({&witnesses, 1}, calibration_.ticks);
    if (!verdict.violations.empty()) {
        return verdict.violations.front();
    }
    previous_ = {events.back()};
    return std::nullopt;
}

}  // namespace tickproof::python
