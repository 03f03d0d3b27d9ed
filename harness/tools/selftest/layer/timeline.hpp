#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "tools/selftest/layer/forger.hpp"

namespace tickproof::layers {

// Follows each queue's commands from enqueue to completion, and settles what they report. Thread-safe.
//
// Slowness is a lag. A slowed command's END moves, the commands queued behind it move as far, and a wait
// for any of them returns that much late. Host time and event time so agree on any driver.
class Timeline {
public:
    explicit Timeline(std::span<const FaultSpec> faults) : forger_(faults) {}

    // Takes over one reference to the record's event.
    void add(const std::shared_ptr<Record>& record);

    // Settles the record if it is complete, with the rest of its batch. Says whether it is settled, after
    // which it never changes.
    bool settle(const Record& record);

    // Settles a queue's complete commands. Gives the host time before which a wait may not return.
    std::int64_t settle(cl_command_queue queue);

    // Lets go of queues with nothing outstanding.
    void forget_idle_queues();

    std::uint64_t device_timer(std::uint64_t true_ns);

private:
    struct Queue {
        std::deque<std::shared_ptr<Record>> pending;
        std::int64_t lag_ns = 0;
        std::int64_t ready_ns = 0;
    };

    void settle_complete(Queue& queue, const Record* awaited);

    std::mutex mutex_;
    Forger forger_;
    std::unordered_map<cl_command_queue, Queue> queues_;
};

// Returns at that host time, to within a microsecond or so on an idle machine.
void hold_until(std::int64_t ready_ns);

}  // namespace tickproof::layers
