// Launches, transfers and waits. A command is recorded when it is enqueued, and its stamps are added when
// they cost least to read: a lone command's while the next one runs, and a batch's straight after its wait.

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "layers/common/enqueue.hpp"
#include "layers/trace/fingerprint.hpp"
#include "layers/trace/tracer.hpp"
#include "model/units.hpp"

namespace tickproof::layers {
namespace {

// The first commands get all four stamps, read at once. Later ones get QUEUED and SUBMIT now and then,
// which halves the calls to the driver.
constexpr std::uint64_t thorough_commands = 1024;
constexpr std::uint64_t early_stamps_period = 17;  // prime, so that it does not keep step with a loop

// After so long a wait, reading a few stamps at once costs nothing, and a crash then loses none.
constexpr std::int64_t long_wait_ns = millisecond;
constexpr std::size_t harvest_after_long_wait = 8;

// With this many commands unawaited, the layer asks whether the oldest is complete; with the most, it lets
// that one go unread.
constexpr std::size_t running_before_polling = 4096;
constexpr std::size_t most_running = 65'536;

// A program waits for one of its oldest or newest commands. Any other is found later, by polling.
constexpr std::size_t search_depth = 64;

constexpr std::size_t every_command = std::numeric_limits<std::size_t>::max();

std::atomic<std::uint64_t> commands_seen;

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

Pending take_locked(std::deque<Pending>& commands) {
    const std::lock_guard lock(tracer().mutex);
    return take_first(commands);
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

// Notes which commands a wait has shown to be complete. It holds the mutex while it lives.
class EndedWait {
public:
    explicit EndedWait(std::int64_t begin_ns)
        : begin_ns_(begin_ns), end_ns_(now_ns()), lock_(tracer().mutex) {}

    // Other threads may have enqueued more meanwhile.
    void covers(TracedQueue& queue, std::int64_t enqueued_by_ns) {
        while (!queue.running.empty() && queue.running.front().record->returned_ns <= enqueued_by_ns) {
            finish(take_first(queue.running));
        }
        queue.idle = queue.running.empty();
    }

    void covers(cl_event event) {
        for (auto& [handle, queue] : tracer().queues) {
            const std::size_t count = queue.running.size();
            for (std::size_t step = 0; step < std::min(count, 2 * search_depth); ++step) {
                const std::size_t at = step % 2 == 0 ? count - 1 - step / 2 : step / 2;
                if (queue.running[at].event == event) {
                    covers_command(queue, at);
                    return;
                }
            }
        }
    }

    bool covered_any() const { return count_ > 0; }

    void conclude(bool explicit_wait) {
        // A blocking transfer is its own wait, and began when this one did.
        if (last_ != nullptr && last_->thread == thread_id() &&
            (explicit_wait || last_->begin_ns == begin_ns_)) {
            last_->wait_ns = explicit_wait ? begin_ns_ : 0;
            last_->flags |= count_ == 1 ? TraceRecord::waited_alone : 0;
        }
        lock_.unlock();
        // Between the launches of the next batch, an H100's driver takes ten times as long to give them.
        if (count_ > 1 || commands_seen.load(std::memory_order_relaxed) <= thorough_commands) {
            harvest_finished(every_command);
        } else if (end_ns_ - begin_ns_ > long_wait_ns) {
            harvest_finished(harvest_after_long_wait);
        }
    }

private:
    void covers_command(TracedQueue& queue, std::size_t at) {
        Pending command = std::move(queue.running[at]);
        queue.running.erase(queue.running.begin() + static_cast<std::ptrdiff_t>(at));
        if (queue.in_order) {
            covers(queue, command.record->begin_ns);
        }
        finish(std::move(command));
    }

    void finish(Pending command) {
        last_ = command.record.get();
        last_->done_ns = end_ns_;
        ++count_;
        tracer().finished.push_back(std::move(command));
    }

    std::int64_t begin_ns_;
    std::int64_t end_ns_;
    std::unique_lock<std::mutex> lock_;
    TraceRecord* last_ = nullptr;
    std::size_t count_ = 0;
};

TraceRecord record_of(const Enqueue& command, std::int64_t begin_ns) {
    constexpr std::array kinds{TraceKind::kernel, TraceKind::read, TraceKind::write,
                               TraceKind::copy,   TraceKind::fill, TraceKind::map};
    TraceRecord record{.kind = kinds.at(static_cast<std::size_t>(command.type)),
                       .thread = thread_id(),
                       .size = command.type == CommandType::kernel ? 1 : command.bytes,
                       .begin_ns = begin_ns,
                       .returned_ns = now_ns(),
                       .offset = command.offset};
    for (cl_uint axis = 0; axis < command.dimensions; ++axis) {
        record.size *= command.global_size == nullptr ? 0 : command.global_size[axis];
    }
    const std::uint64_t index = commands_seen.fetch_add(1, std::memory_order_relaxed);
    if (index == 0) {
        // Registered after the driver's own handlers, it runs before them.
        std::atexit(harvest_completed);
    }
    if (index < thorough_commands || index % early_stamps_period == 0) {
        record.flags |= TraceRecord::early_stamps;
    }
    return record;
}

// Whether the host's data is final. Behind other commands, a write may send what one of them will produce.
bool data_is_ready(const Enqueue& command) {
    if (command.written == nullptr || command.blocking) {
        return command.written != nullptr;
    }
    const std::lock_guard lock(tracer().mutex);
    return command.wait_count == 0 && tracer().queues[command.queue].idle;
}

// Takes over one reference to the event.
void follow(const Enqueue& command, TraceRecord record, cl_event event) {
    Tracer& state = tracer();
    std::unique_lock lock(state.mutex);
    TracedQueue& queue = state.queues[command.queue];
    queue.idle = queue.idle && command.type == CommandType::write && command.wait_count == 0;
    record.queue = queue.number;
    record.device = queue.device;
    record.flags |= queue.in_order ? TraceRecord::in_order : 0;
    if (command.type != CommandType::kernel) {
        describe_buffer(command.buffer, record);
    } else if (const auto kernel = state.kernels.find(command.kernel); kernel != state.kernels.end()) {
        record.subject = kernel->second.name;
    }
    Slot slot = state.journal.append(record);
    // A queue that an extension made is unknown here, and may have no profiling.
    if (!slot || queue.number == 0) {
        lock.unlock();
        next().clReleaseEvent(event);
        return;
    }
    queue.running.push_back({event, std::move(slot)});
    const bool crowded = queue.running.size() > running_before_polling;
    const Pending earlier = take_first(state.finished);
    lock.unlock();
    if (earlier.record) {
        read_stamps(earlier);
    }
    if (crowded) {
        poll_oldest(queue, 2);
    }
}

struct CommandObserver {
    template <typename Forward>
    static cl_int enqueue(Enqueue& command, Forward forward) {
        if (command.type == CommandType::marker) {
            const cl_int status = forward(command.event);
            const std::lock_guard lock(tracer().mutex);
            tracer().queues[command.queue].idle = false;
            return status;
        }
        cl_event own = nullptr;
        cl_event* event = command.event != nullptr ? command.event : &own;
        const std::int64_t begin_ns = now_ns();
        const cl_int status = forward(event);
        if (status != CL_SUCCESS || *event == nullptr) {
            return status;
        }
        TraceRecord record = record_of(command, begin_ns);
        if (command.event != nullptr) {
            next().clRetainEvent(*event);
        }
        // A blocking write may return as soon as the driver has copied the data, so the event must be asked.
        const bool complete = command.blocking && status_of(*event) == CL_COMPLETE;
        if (data_is_ready(command)) {
            fingerprint(command.written, record);
        }
        follow(command, record, *event);
        if (complete) {
            note_complete(*event, begin_ns);
        }
        return status;
    }
};

cl_int finish_queue(cl_command_queue queue) {
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clFinish(queue);
    if (status == CL_SUCCESS) {
        EndedWait wait(begin_ns);
        wait.covers(tracer().queues[queue], begin_ns);
        wait.conclude(true);
    }
    return status;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clWaitForEvents(count, events);
    if (status == CL_SUCCESS) {
        EndedWait wait(begin_ns);
        std::for_each_n(events, count, [&](cl_event event) { wait.covers(event); });
        wait.conclude(true);
        // It waited for something unrecorded, such as a marker behind the commands.
        if (!wait.covered_any()) {
            harvest_completed();
        }
    }
    return status;
}

}  // namespace

void note_complete(cl_event event, std::int64_t call_begin_ns) {
    EndedWait wait(call_begin_ns);
    wait.covers(event);
    wait.conclude(false);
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

void trace_commands(cl_icd_dispatch& table) {
    observe_enqueues<CommandObserver>(table);
    table.clFinish = finish_queue;
    table.clWaitForEvents = wait_for_events;
}

}  // namespace tickproof::layers
