#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "device/opencl/layer/layer.hpp"
#include "tools/trace/layer/journal.hpp"

namespace tickproof::layers {

// A command whose stamps are still to be read. It owns one reference to the event.
struct Pending {
    cl_event event = nullptr;
    Slot record;
};

struct TracedQueue {
    std::uint32_t number = 0;
    std::uint32_t device = 0;
    bool in_order = true;
    bool profiling_hidden = false;                // the program did not ask for it
    std::vector<cl_queue_properties> properties;  // as the program gave them
    bool idle = true;                             // nothing queued could still change host memory
    std::deque<Pending> running;
};

// What tells kernels of one name apart. It is the same in every process.
struct TracedBuild {
    std::uint64_t identity = 0;  // of the source and the options; 0 is unknown
    std::uint32_t options = 0;   // a text
};

struct TracedKernel {
    std::uint32_t name = 0;
    std::uint64_t identity = 0;
    TracedBuild build;
    std::map<cl_uint, std::size_t> local_bytes;  // by argument
    std::size_t references = 1;
};

struct TracedBuffer {
    using Shape = std::pair<std::size_t, cl_mem_flags>;

    std::uint32_t number = 0;  // 0 until its first transfer
    Shape shape;
    std::uint64_t first_sample = 0;  // of the data that this transfer sent, or 0
    std::size_t references = 1;
};

struct TracedProgram {
    std::uint64_t source = 0;
    std::uint64_t kernels = 0;  // stands for the names that its source defines; 0 for a binary
    std::uint32_t first_kernel = 0;
    std::uint64_t build_for_devices = 0;
    TracedBuild build;
};

// All that the layer knows. No driver call is made under the mutex, because a driver may run the program's
// callbacks under locks of its own. Entries for queues and programs stay until their address is reused.
struct Tracer {
    explicit Tracer(std::string folder) : journal(std::move(folder)) {}

    std::mutex mutex;
    Journal journal;
    std::unordered_map<cl_command_queue, TracedQueue> queues;
    std::unordered_map<cl_kernel, TracedKernel> kernels;
    std::unordered_map<cl_program, TracedProgram> programs;
    std::unordered_map<cl_mem, TracedBuffer> buffers;
    // A buffer takes the number of a released one of its shape and first sample, as the same buffer made
    // again.
    std::multimap<std::pair<TracedBuffer::Shape, std::uint64_t>, std::uint32_t> released_buffers;
    std::deque<Pending> finished;
    std::uint32_t queues_made = 0;
    std::uint32_t buffers_made = 0;
    std::atomic<std::uint64_t> commands_seen = 0;
    std::atomic<bool> hides_profiling = false;
};

Tracer& tracer();

void trace_commands(cl_icd_dispatch& table);
void trace_waits(cl_icd_dispatch& table);
void trace_queues(cl_icd_dispatch& table);
void trace_objects(cl_icd_dispatch& table);
void trace_programs(cl_icd_dispatch& table);
void trace_timed_calls(cl_icd_dispatch& table);

// Calls that a program may make without end, and that mostly do nothing, are recorded from this length up.
constexpr std::int64_t shortest_recorded_call_ns = 5'000;

// Of a call that has just returned.
TraceRecord call_record(TraceKind kind, std::int64_t begin_ns);

// The same record, as a failed call unless the status is CL_SUCCESS.
TraceRecord with_status(TraceRecord record, cl_int status);

// Takes the mutex.
void append_record(const TraceRecord& record);

inline std::string_view bytes_at(const void* data, std::size_t size) {
    return {static_cast<const char*>(data), size};
}

// For an event that some call other than a wait has shown to be complete.
void note_complete(cl_event event, std::int64_t call_begin_ns, std::int64_t seen_ns);

// Reads the stamps of every command that has completed, without waiting for any.
void harvest_completed();

// Sets the record's `subject` and flags from the buffer, once it has its `sample`. The caller holds the
// mutex.
void describe_buffer(cl_mem buffer, TraceRecord& record);

// The answer to a clGet*Info query for text, or nothing.
template <typename Query, typename Handle>
std::string queried_text(Query query, Handle handle, cl_uint name) {
    std::size_t size = 0;
    if (query(handle, name, 0, nullptr, &size) != CL_SUCCESS) {
        return {};
    }
    std::string text(size, '\0');
    query(handle, name, size, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
}

}  // namespace tickproof::layers
