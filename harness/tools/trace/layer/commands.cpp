// Launches and transfers. A command is recorded when it is enqueued, and its stamps are added later.

#include <cstdlib>

#include "device/opencl/layer/enqueue.hpp"
#include "tools/trace/layer/fingerprint.hpp"
#include "tools/trace/layer/stamps.hpp"

namespace tickproof::layers {
namespace {

constexpr cl_uint most_dimensions = 3;

TraceRecord record_of(const Enqueue& command, std::int64_t begin_ns) {
    constexpr std::array kinds{TraceKind::kernel, TraceKind::read, TraceKind::write,
                               TraceKind::copy,   TraceKind::fill, TraceKind::map};
    TraceRecord record{.kind = kinds.at(static_cast<std::size_t>(command.type)),
                       .thread = thread_id(),
                       .size = command.type == CommandType::kernel ? 1 : command.bytes,
                       .begin_ns = begin_ns,
                       .returned_ns = now_ns(),
                       .offset = command.offset};
    // A refused launch may claim more dimensions than its arrays have.
    const std::size_t axes = command.dimensions <= most_dimensions ? command.dimensions : 0;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        record.size *= command.global_size == nullptr ? 0 : command.global_size[axis];
    }
    for (const std::size_t* sizes : {command.global_size, command.local_size}) {
        if (sizes != nullptr) {
            record.offset = hash_bytes(bytes_at(sizes, axes * sizeof *sizes), record.offset);
        }
    }
    return record;
}

// The caller holds the mutex.
void describe_kernel(cl_kernel handle, TraceRecord& record) {
    const auto known = tracer().kernels.find(handle);
    if (known == tracer().kernels.end()) {
        return;
    }
    const TracedKernel& kernel = known->second;
    record.subject = kernel.name;
    record.sample = kernel.build.identity;
    record.detail = kernel.build.options;
    for (const auto& [argument, bytes] : kernel.local_bytes) {
        record.offset = hash_bytes(bytes_at(&bytes, sizeof bytes), record.offset);
    }
}

void note_refusal(const Enqueue& command, TraceRecord record, cl_int status) {
    const std::lock_guard lock(tracer().mutex);
    if (const auto queue = tracer().queues.find(command.queue); queue != tracer().queues.end()) {
        record.device = queue->second.device;
    }
    describe_kernel(command.kernel, record);
    tracer().journal.append(with_status(record, status));
}

void count_command(TraceRecord& record) {
    const std::uint64_t index = tracer().commands_seen.fetch_add(1, std::memory_order_relaxed);
    if (index == 0) {
        // Registered after the driver's own handlers, it runs before them.
        std::atexit(harvest_completed);
    }
    if (index < thorough_commands || index % early_stamps_period == 0) {
        record.flags |= TraceRecord::early_stamps;
    }
}

// Whether a write's data can be read before the call. Behind other commands, it may send what one of them
// will produce; and one that overruns its buffer will be refused, so there may be no such data.
bool data_is_ready(const Enqueue& command) {
    if (command.written == nullptr || command.wait_count != 0) {
        return false;
    }
    Tracer& state = tracer();
    const std::lock_guard lock(state.mutex);
    const auto buffer = state.buffers.find(command.buffer);
    const std::size_t size = buffer == state.buffers.end() ? 0 : buffer->second.shape.first;
    return command.offset < size && command.bytes <= size - command.offset &&
           state.queues[command.queue].idle;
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
    } else {
        describe_kernel(command.kernel, record);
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
        // Data is hashed before the host's clock starts or after it stops, so that it is in no host time.
        const bool ready = data_is_ready(command);
        Fingerprint data = ready ? fingerprint(command.written, command.bytes) : Fingerprint{};
        const std::int64_t begin_ns = now_ns();
        const cl_int status = forward(event);
        TraceRecord record = record_of(command, begin_ns);
        if (status != CL_SUCCESS) {
            note_refusal(command, record, status);
        }
        if (status != CL_SUCCESS || *event == nullptr) {
            return status;
        }
        count_command(record);
        if (command.event != nullptr) {
            next().clRetainEvent(*event);
        }
        // A blocking write may return as soon as the driver has copied the data, so the event must be asked.
        const bool complete = command.blocking && status_of(*event) == CL_COMPLETE;
        const std::int64_t done_ns = complete ? now_ns() : 0;
        if (!ready && command.blocking && command.written != nullptr) {
            data = fingerprint(command.written, command.bytes);
        }
        record.sample = data.sample;
        record.whole = data.whole;
        follow(command, record, *event);
        if (complete) {
            note_complete(*event, begin_ns, done_ns);
        }
        return status;
    }
};

}  // namespace

void trace_commands(cl_icd_dispatch& table) {
    observe_enqueues<CommandObserver>(table);
    // Like markers these go unrecorded, but a later write may be sending what they produce.
    observe<CommandObserver, CommandType::marker, &cl_icd_dispatch::clEnqueueSVMMemcpy,
            &cl_icd_dispatch::clEnqueueSVMMemFill, &cl_icd_dispatch::clEnqueueNativeKernel>(table);
}

}  // namespace tickproof::layers
