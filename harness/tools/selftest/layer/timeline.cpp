#include "tools/selftest/layer/timeline.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <vector>

namespace tickproof::layers {
namespace {

// A program that never waits has its finished commands dropped once this many are pending.
constexpr std::size_t most_pending = 16'384;
bool has_ended(cl_event event) {
    cl_int status = CL_COMPLETE;
    next().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status <= CL_COMPLETE;
}

void read_times(Record& record) {
    for (const Stamp stamp : all_stamps) {
        const cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED + static_cast<cl_uint>(stamp);
        if (next().clGetEventProfilingInfo(record.event, name, sizeof(cl_ulong), &record.times[stamp],
                                           nullptr) == CL_SUCCESS) {
            continue;
        }
        if (stamp != Stamp::complete) {
            return;
        }
        record.times[stamp] = record.times[Stamp::end];  // OpenCL 1.2 has no COMPLETE
    }
    record.stamped = true;
}

}  // namespace

void Timeline::add(const std::shared_ptr<Record>& record) {
    const std::lock_guard lock(mutex_);
    Queue& queue = queues_[record->queue];
    record->batched = !queue.pending.empty() || record->enqueued_ns < queue.ready_ns;
    if (queue.pending.size() >= most_pending) {
        settle_complete(queue, nullptr);
    }
    queue.pending.push_back(record);
}

bool Timeline::settle(const Record& record) {
    const std::lock_guard lock(mutex_);
    if (!record.settled && has_ended(record.event)) {
        settle_complete(queues_[record.queue], &record);
    }
    return record.settled;
}

std::int64_t Timeline::settle(cl_command_queue queue) {
    const std::lock_guard lock(mutex_);
    const auto found = queues_.find(queue);
    if (found == queues_.end()) {
        return 0;
    }
    settle_complete(found->second, nullptr);
    return found->second.ready_ns;
}

void Timeline::forget_idle_queues() {
    const std::lock_guard lock(mutex_);
    for (auto& [handle, queue] : queues_) {
        settle_complete(queue, nullptr);
    }
    std::erase_if(queues_, [](const auto& entry) {
        return entry.second.pending.empty() && entry.second.ready_ns <= now_ns();
    });
}

std::uint64_t Timeline::device_timer(std::uint64_t true_ns) {
    const std::lock_guard lock(mutex_);
    return forger_.device_timer(true_ns);
}

void Timeline::settle_complete(Queue& queue, const Record* awaited) {
    std::vector<std::shared_ptr<Record>> ended;
    for (auto place = queue.pending.begin(); place != queue.pending.end();) {
        if (has_ended((*place)->event)) {
            awaited = place->get() == awaited ? nullptr : awaited;
            ended.push_back(std::move(*place));
            place = queue.pending.erase(place);
        } else if (awaited != nullptr) {
            ++place;  // an out-of-order queue
        } else {
            break;
        }
    }
    const std::int64_t seen_ns = now_ns();
    std::vector<Injected*> stamped;
    for (const auto& record : ended) {
        read_times(*record);
        next().clReleaseEvent(record->event);
        queue.lag_ns =
            record->add_lag(queue.lag_ns, (seen_ns - ended.front()->enqueued_ns) / std::ssize(ended));
        record->ready_ns = seen_ns + queue.lag_ns;
        queue.ready_ns = std::max(queue.ready_ns, record->ready_ns);
        record->settled = true;
        if (record->stamped) {
            stamped.push_back(record.get());
        }
    }
    forger_.forge(stamped);
}

}  // namespace tickproof::layers
