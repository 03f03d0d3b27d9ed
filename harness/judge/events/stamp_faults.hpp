// Proofs that an event timer is broken. Each is an inequality that no load can break, tried on every event.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "judge/events/clock_rate.hpp"
#include "model/finding.hpp"
#include "model/trial.hpp"

namespace tickproof {

// One event, and whatever is known about it from outside the timer.
struct ObservedEvent {
    Stamps stamps;
    std::optional<std::array<std::int64_t, 2>> host_ns;  // before the enqueue, and after the wait
    std::optional<int> in_order_queue;
    std::optional<TimerBracket> device_timer;
    double own_clock_ns = 0;  // the kernel's own clock proves at least this long
    double floor_ns = 0;      // the work cannot be done faster than this

    // Both need START and END, and the second needs host_ns.
    double duration_ns() const;
    Bracketed bracketed() const;
};

// One process's events, in the order they were enqueued.
using EventStream = std::vector<ObservedEvent>;

// The step of each stamp, which the inequalities allow for.
struct Ticks {
    std::array<double, all_stamps.size()> ns{};
    double claimed_ns = 0;

    double of(Stamp stamp) const { return ns.at(static_cast<std::size_t>(stamp)); }
    double duration_slack_ns() const { return of(Stamp::start) + of(Stamp::end); }
};

struct Violation {
    std::size_t stream = 0;
    std::size_t event = 0;
    Fault fault = Fault::order;
    std::string evidence;  // a clause: "START is 337 µs before SUBMIT"
};

struct StampVerdict {
    std::vector<Violation> violations;  // at most one an event, in order
    std::vector<RateBounds> rates;      // against the host clock, for each stream long enough to tell
};

StampVerdict find_stamp_faults(std::span<const EventStream> streams, const Ticks& ticks);

// What the fault means for a user, as a noun phrase: "stamps out of order".
std::string_view describe_fault(Fault fault);

}  // namespace tickproof
