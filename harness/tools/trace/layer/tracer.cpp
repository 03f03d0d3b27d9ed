#include "tools/trace/layer/tracer.hpp"

#include <pthread.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace tickproof::layers {
namespace {

// Never destroyed: other threads and exit handlers may call OpenCL to the very end.
Tracer* the_tracer = nullptr;

// ocl-icd cuts the variable at its first colon, in place, and children would load only that layer.
void mend_layer_list() {
    const char* whole = std::getenv(trace_layers_variable);
    const char* left = std::getenv("OPENCL_LAYERS");
    if (whole != nullptr && left != nullptr && std::string_view(whole).starts_with(std::string(left) + ":")) {
        setenv("OPENCL_LAYERS", whole, 1);
    }
}

// The events are the parent's, and the driver's threads are gone, so they are forgotten and not released.
void begin_in_child() {
    Tracer& state = tracer();
    state.finished.clear();
    for (auto& [handle, queue] : state.queues) {
        queue.running.clear();
    }
    state.journal.leave_to_parent();
    state.mutex.unlock();
}

FailureCause cause_of(TraceKind call, cl_int status) {
    if (call == TraceKind::wait) {
        // NVIDIA's driver answers a wait for a kernel that faulted with several errors of other meanings.
        const bool wrong_argument =
            status == CL_INVALID_VALUE || status == CL_INVALID_EVENT || status == CL_INVALID_CONTEXT;
        return wrong_argument ? FailureCause::other : FailureCause::device;
    }
    if (call == TraceKind::kernel && (status == CL_INVALID_WORK_GROUP_SIZE ||
                                      status == CL_INVALID_WORK_ITEM_SIZE || status == CL_OUT_OF_RESOURCES)) {
        return FailureCause::shape;
    }
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE ? FailureCause::no_memory : FailureCause::other;
}

}  // namespace

TraceRecord call_record(TraceKind kind, std::int64_t begin_ns) {
    return {.kind = kind, .thread = thread_id(), .begin_ns = begin_ns, .returned_ns = now_ns()};
}

TraceRecord with_status(TraceRecord record, cl_int status) {
    if (status != CL_SUCCESS) {
        record.call = std::exchange(record.kind, TraceKind::failed_call);
        record.status = status;
        record.cause = cause_of(record.call, status);
    }
    return record;
}

void append_record(const TraceRecord& record) {
    const std::lock_guard lock(tracer().mutex);
    tracer().journal.append(record);
}

Tracer& tracer() {
    return *the_tracer;
}

std::string_view layer_name() {
    return "tickproof trace layer";
}

void install(cl_icd_dispatch& table) {
    const char* folder = std::getenv(trace_folder_variable);
    if (folder == nullptr) {
        throw std::runtime_error("it has nowhere to write; run the program with `tickproof trace`");
    }
    the_tracer = new Tracer(folder);
    mend_layer_list();
    pthread_atfork([] { tracer().mutex.lock(); }, [] { tracer().mutex.unlock(); }, begin_in_child);
    trace_commands(table);
    trace_waits(table);
    trace_queues(table);
    trace_objects(table);
    trace_programs(table);
    trace_timed_calls(table);
}

}  // namespace tickproof::layers
