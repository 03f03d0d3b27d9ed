#include "tools/trace/layer/stamps.hpp"

namespace tickproof::layers {
namespace {

Pending take_locked(std::deque<Pending>& commands) {
    const std::lock_guard lock(tracer().mutex);
    return take_first(commands);
}

}  // namespace

cl_int status_of(cl_event event) {
    cl_int status = CL_QUEUED;
    next().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status;
}

void read_stamps(const Pending& command) {
    TraceRecord& record = *command.record;
    for (cl_uint stamp = record.has(TraceRecord::early_stamps) ? 0 : 2; stamp < 4; ++stamp) {
        if (next().clGetEventProfilingInfo(command.event, CL_PROFILING_COMMAND_QUEUED + stamp,
                                           sizeof(cl_ulong), &record.stamps.at(stamp),
                                           nullptr) != CL_SUCCESS) {
            record.refused_stamps |= 1U << stamp;
        }
    }
    // A command that failed has no stamps, which is no fault of the timer.
    record.status = record.refused_stamps == 0 ? CL_COMPLETE : status_of(command.event);
    if (record.status == CL_COMPLETE) {
        std::atomic_thread_fence(std::memory_order_release);
        record.flags |= TraceRecord::stamped;
    }
    next().clReleaseEvent(command.event);
}

Pending take_first(std::deque<Pending>& commands) {
    if (commands.empty()) {
        return {};
    }
    Pending first = std::move(commands.front());
    commands.pop_front();
    return first;
}

void harvest_finished(std::size_t most) {
    for (Pending command; most > 0 && (command = take_locked(tracer().finished)).record; --most) {
        read_stamps(command);
    }
}

void poll_oldest(TracedQueue& queue, std::size_t most) {
    for (Pending command; most > 0 && (command = take_locked(queue.running)).record; --most) {
        if (status_of(command.event) <= CL_COMPLETE) {
            command.record->done_ns = now_ns();
            read_stamps(command);
            continue;
        }
        std::unique_lock lock(tracer().mutex);
        if (queue.running.size() < most_running) {
            queue.running.push_front(std::move(command));
            return;
        }
        lock.unlock();
        next().clReleaseEvent(command.event);
    }
}

void harvest_completed() {
    harvest_finished(every_command);
    std::vector<TracedQueue*> busy;
    {
        const std::lock_guard lock(tracer().mutex);
        for (auto& [handle, queue] : tracer().queues) {
            if (!queue.running.empty()) {
                busy.push_back(&queue);
            }
        }
    }
    for (TracedQueue* queue : busy) {
        poll_oldest(*queue, every_command);
    }
}

}  // namespace tickproof::layers
