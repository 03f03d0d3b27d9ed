#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "device/faults/forger.hpp"
#include "device/opencl/layer/layer.hpp"

namespace tickproof::layers {

using namespace faults;

// One command. Its stamps are worked out once, when it is first seen to be complete, so queries agree.
struct Record : Injected {
    cl_command_queue queue = nullptr;
    cl_event event = nullptr;
    std::int64_t enqueued_ns = 0;
    bool settled = false;
    std::int64_t ready_ns = 0;  // the host time before which no wait for it may return
};

// Follows each queue's commands from enqueue to completion, and settles what they report. Thread-safe.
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

}  // namespace tickproof::layers
