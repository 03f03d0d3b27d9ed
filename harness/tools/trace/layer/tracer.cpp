#include "tools/trace/layer/tracer.hpp"

#include <pthread.h>

#include <cstdlib>
#include <stdexcept>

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

}  // namespace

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
}

}  // namespace tickproof::layers
