// Waits. They show which commands are complete, and so when their stamps cost least to read: a lone
// command's while the next one runs, and a batch's straight after its wait.

#include <algorithm>

#include "model/units.hpp"
#include "tools/trace/layer/stamps.hpp"

namespace tickproof::layers {
namespace {

// After so long a wait, reading a few stamps at once costs nothing, and a crash then loses none.
constexpr std::int64_t long_wait_ns = millisecond;
constexpr std::size_t harvest_after_long_wait = 8;

// A program waits for one of its oldest or newest commands. Any other is found later, by polling.
constexpr std::size_t search_depth = 64;

// Notes which commands a wait has shown to be complete. It holds the mutex while it lives.
class EndedWait {
public:
    EndedWait(std::int64_t begin_ns, std::int64_t end_ns)
        : begin_ns_(begin_ns), end_ns_(end_ns), lock_(tracer().mutex) {}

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
        } else if (explicit_wait && end_ns_ - begin_ns_ >= shortest_recorded_call_ns) {
            tracer().journal.append({.kind = TraceKind::wait,
                                     .thread = thread_id(),
                                     .begin_ns = begin_ns_,
                                     .returned_ns = end_ns_});
        }
        lock_.unlock();
        // Between the launches of the next batch, an H100's driver takes ten times as long to give them.
        if (count_ > 1 || tracer().commands_seen.load(std::memory_order_relaxed) <= thorough_commands) {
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

// The commands' own statuses then say which of them failed.
void note_failed_wait(std::int64_t begin_ns, cl_int status) {
    append_record(with_status(call_record(TraceKind::wait, begin_ns), status));
    harvest_completed();
}

cl_int finish_queue(cl_command_queue queue) {
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clFinish(queue);
    if (status == CL_SUCCESS) {
        EndedWait wait(begin_ns, now_ns());
        wait.covers(tracer().queues[queue], begin_ns);
        wait.conclude(true);
    } else {
        note_failed_wait(begin_ns, status);
    }
    return status;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clWaitForEvents(count, events);
    if (status == CL_SUCCESS) {
        EndedWait wait(begin_ns, now_ns());
        std::for_each_n(events, count, [&](cl_event event) { wait.covers(event); });
        wait.conclude(true);
        // It waited for something unrecorded, such as a marker behind the commands.
        if (!wait.covered_any()) {
            harvest_completed();
        }
    } else {
        note_failed_wait(begin_ns, status);
    }
    return status;
}

}  // namespace

void note_complete(cl_event event, std::int64_t call_begin_ns, std::int64_t seen_ns) {
    EndedWait wait(call_begin_ns, seen_ns);
    wait.covers(event);
    wait.conclude(false);
}

void trace_waits(cl_icd_dispatch& table) {
    table.clFinish = finish_queue;
    table.clWaitForEvents = wait_for_events;
}

}  // namespace tickproof::layers
