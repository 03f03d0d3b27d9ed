// The form that events of every source take before they are judged, and the tick that they show.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "judge/events/clock_rate.hpp"
#include "model/trial.hpp"
#include "model/units.hpp"

namespace tickproof {

class StampSet {
public:
    constexpr StampSet() = default;
    constexpr StampSet(std::initializer_list<Stamp> stamps) {
        for (const Stamp stamp : stamps) {
            insert(stamp);
        }
    }
    constexpr void insert(Stamp stamp) { bits_ |= 1U << static_cast<unsigned>(stamp); }
    constexpr bool contains(Stamp stamp) const { return (bits_ >> static_cast<unsigned>(stamp) & 1U) != 0; }

private:
    unsigned bits_ = 0;
};

// One event, and whatever is known about it from outside the timer.
struct ObservedEvent {
    Stamps stamps;
    // What its source must give: START and END at least. No rule misses another stamp. COMPLETE came with
    // OpenCL 2.0, and older drivers rightly lack it.
    StampSet promised{Stamp::queued, Stamp::submit, Stamp::start, Stamp::end};
    StampSet may_be_zero;                                // elsewhere a zero is a stamp that was never written
    std::optional<std::array<std::int64_t, 2>> host_ns;  // before the enqueue, and after the wait
    std::optional<int> in_order_queue;
    std::optional<TimerBracket> device_timer;
    double own_clock_ns = 0;  // the kernel's own clock proves at least this long
    double floor_ns = 0;      // the work cannot be done faster than this

    // Where the API gives no stamps but only the time between two events, as CUDA does. Needs host_ns.
    bool stampless = false;
    std::optional<std::int64_t> bare_duration_ns;

    double host_wait_ns() const { return static_cast<double>((*host_ns)[1] - (*host_ns)[0]); }
    // This needs START and END, or the bare duration.
    double duration_ns() const;
    // This needs START, END and host_ns.
    Bracketed bracketed() const;
};

// One process's events, in the order they were enqueued. All of them have host_ns, or none does.
using EventStream = std::vector<ObservedEvent>;

// A sample without stamps gives a stampless event. The second leaves out samples with no time at all.
ObservedEvent event_of(const Sample& sample);
EventStream events_of(std::span<const Sample> samples);

// No timer in use is coarser.
constexpr double coarsest_tick_ns = 20 * millisecond;

// What the successive values of one stamp show of its step.
struct SeenTick {
    std::optional<double> tick_ns;
    double smallest_step_ns = coarsest_tick_ns;
};
using SeenTicks = std::array<SeenTick, all_stamps.size()>;

SeenTick seen_tick(const EventStream& events, Stamp stamp);
SeenTicks seen_ticks(const EventStream& events);

// The step of each stamp, which the inequalities allow for.
struct Ticks {
    std::array<double, all_stamps.size()> ns{};
    double claimed_ns = 0;

    double of(Stamp stamp) const { return ns.at(static_cast<std::size_t>(stamp)); }
    double duration_slack_ns() const { return of(Stamp::start) + of(Stamp::end); }
};

// The coarsest that any stretch of events showed. Where none showed a tick, the smallest step bounds it, up
// to `most_unseen_ns`.
Ticks allowed_ticks(std::span<const SeenTicks> stretches, double most_unseen_ns = coarsest_tick_ns);

}  // namespace tickproof
