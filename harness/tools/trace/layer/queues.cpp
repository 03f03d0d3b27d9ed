// Every queue gets profiling, and answers as if it were what the program asked for.

#include <algorithm>

#include "model/device.hpp"
#include "tools/trace/layer/stamps.hpp"

namespace tickproof::layers {
namespace {

// The place of an item in what a clGet*IDs call lists.
template <typename Item, typename List>
std::string place_in(Item item, List list) {
    cl_uint count = 0;
    list(0, nullptr, &count);
    std::vector<Item> items(count);
    list(count, items.data(), nullptr);
    return std::to_string(std::ranges::find(items, item) - items.begin());
}

std::string describe_device(cl_device_id device) {
    cl_platform_id platform = nullptr;
    next().clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    const auto list_devices = [&](cl_uint capacity, cl_device_id* devices, cl_uint* count) {
        return next().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, capacity, devices, count);
    };
    return queried_text(next().clGetDeviceInfo, device, CL_DEVICE_NAME) + "\n" +
           queried_text(next().clGetPlatformInfo, platform, CL_PLATFORM_NAME) + "\n" +
           place_in(platform, next().clGetPlatformIDs) + ":" + place_in(device, list_devices);
}

DeviceKind kind_of(cl_device_id device) {
    cl_device_type type = 0;
    next().clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    return (type & CL_DEVICE_TYPE_GPU) != 0   ? DeviceKind::gpu
           : (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::cpu
                                              : DeviceKind::other;
}

void note_queue(cl_command_queue handle, cl_device_id device, cl_command_queue_properties asked,
                std::vector<cl_queue_properties> properties, std::int64_t begin_ns) {
    TraceRecord record = call_record(TraceKind::start_up, begin_ns);
    record.size = static_cast<std::uint64_t>(kind_of(device));
    const std::string driver = queried_text(next().clGetDeviceInfo, device, CL_DRIVER_VERSION);
    const std::string description = describe_device(device);
    Tracer& state = tracer();
    const std::lock_guard lock(state.mutex);
    TracedQueue& queue = state.queues[handle];
    queue.number = ++state.queues_made;
    queue.device = state.journal.intern(description);
    queue.in_order = (asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    queue.profiling_hidden = (asked & CL_QUEUE_PROFILING_ENABLE) == 0;
    queue.properties = std::move(properties);
    queue.idle = true;
    state.hides_profiling = state.hides_profiling || queue.profiling_hidden;
    record.device = queue.device;
    record.subject = state.journal.intern(driver);
    state.journal.append(record);
}

// For a queue that cannot have profiling, at an address that an earlier queue may have had.
cl_command_queue leave_untimed(cl_command_queue handle) {
    const std::lock_guard lock(tracer().mutex);
    TracedQueue& queue = tracer().queues[handle];
    queue.number = 0;
    queue.profiling_hidden = false;
    return handle;
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties asked,
                              cl_int* status) {
    const std::int64_t begin_ns = now_ns();
    cl_command_queue queue =
        next().clCreateCommandQueue(context, device, asked | CL_QUEUE_PROFILING_ENABLE, status);
    if (queue == nullptr) {
        return leave_untimed(next().clCreateCommandQueue(context, device, asked, status));
    }
    note_queue(queue, device, asked, {}, begin_ns);
    return queue;
}

cl_command_queue create_queue_with(cl_context context, cl_device_id device, const cl_queue_properties* list,
                                   cl_int* status) {
    std::vector<cl_queue_properties> given;
    std::vector<cl_queue_properties> changed{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
    cl_command_queue_properties asked = 0;
    for (const cl_queue_properties* entry = list; entry != nullptr && *entry != 0; entry += 2) {
        given.insert(given.end(), entry, entry + 2);
        if (*entry == CL_QUEUE_PROPERTIES) {
            asked = entry[1];
        } else {
            changed.insert(changed.end(), entry, entry + 2);
        }
    }
    if (list != nullptr) {
        given.push_back(0);
    }
    changed[1] |= asked;
    changed.push_back(0);
    const std::int64_t begin_ns = now_ns();
    cl_command_queue queue = (asked & CL_QUEUE_ON_DEVICE) != 0 ? nullptr
                                                               : next().clCreateCommandQueueWithProperties(
                                                                     context, device, changed.data(), status);
    if (queue == nullptr) {
        return leave_untimed(next().clCreateCommandQueueWithProperties(context, device, list, status));
    }
    note_queue(queue, device, asked, std::move(given), begin_ns);
    return queue;
}

bool hides_profiling(cl_command_queue handle) {
    const std::lock_guard lock(tracer().mutex);
    const auto queue = tracer().queues.find(handle);
    return queue != tracer().queues.end() && queue->second.profiling_hidden;
}

cl_int queue_info(cl_command_queue queue, cl_command_queue_info name, std::size_t capacity, void* out,
                  std::size_t* size_out) {
    if (name == CL_QUEUE_PROPERTIES_ARRAY && hides_profiling(queue) &&
        next().clGetCommandQueueInfo(queue, name, 0, nullptr, nullptr) == CL_SUCCESS) {
        const std::lock_guard lock(tracer().mutex);
        const std::vector<cl_queue_properties>& given = tracer().queues[queue].properties;
        return answer(given.data(), given.size() * sizeof(cl_queue_properties), capacity,
                      given.empty() ? nullptr : out, size_out);
    }
    const cl_int status = next().clGetCommandQueueInfo(queue, name, capacity, out, size_out);
    if (name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && out != nullptr && hides_profiling(queue)) {
        *static_cast<cl_command_queue_properties*>(out) &= ~cl_bitfield{CL_QUEUE_PROFILING_ENABLE};
    }
    return status;
}

cl_int release_queue(cl_command_queue queue) {
    // A held event would keep the queue and its context alive.
    harvest_completed();
    return next().clReleaseCommandQueue(queue);
}

cl_int note_failed_query(cl_int status, FailureCause cause) {
    TraceRecord record = with_status(call_record(TraceKind::profiling_query, now_ns()), status);
    record.cause = cause;
    append_record(record);
    return status;
}

// It may have completed since it was asked about.
bool was_incomplete(cl_event event, cl_profiling_info name) {
    cl_ulong stamp = 0;
    return status_of(event) > CL_COMPLETE ||
           next().clGetEventProfilingInfo(event, name, sizeof stamp, &stamp, nullptr) == CL_SUCCESS;
}

cl_int profiling_info(cl_event event, cl_profiling_info name, std::size_t capacity, void* out,
                      std::size_t* size_out) {
    cl_command_queue queue = nullptr;
    if (tracer().hides_profiling &&
        next().clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, nullptr) ==
            CL_SUCCESS &&
        hides_profiling(queue)) {
        return note_failed_query(CL_PROFILING_INFO_NOT_AVAILABLE, FailureCause::no_profiling);
    }
    const cl_int status = next().clGetEventProfilingInfo(event, name, capacity, out, size_out);
    if (status == CL_SUCCESS) {
        return status;
    }
    const bool early = status == CL_PROFILING_INFO_NOT_AVAILABLE && was_incomplete(event, name);
    return note_failed_query(status, early ? FailureCause::incomplete : FailureCause::other);
}

bool is_held(cl_event event) {
    const auto holds = [event](const std::deque<Pending>& commands) {
        return std::ranges::find(commands, event, &Pending::event) != commands.end();
    };
    const std::lock_guard lock(tracer().mutex);
    return holds(tracer().finished) || std::ranges::any_of(tracer().queues, [&](const auto& queue) {
               return holds(queue.second.running);
           });
}

cl_int event_info(cl_event event, cl_event_info name, std::size_t capacity, void* out,
                  std::size_t* size_out) {
    const cl_int status = next().clGetEventInfo(event, name, capacity, out, size_out);
    if (status != CL_SUCCESS || out == nullptr) {
        return status;
    }
    if (name == CL_EVENT_REFERENCE_COUNT && is_held(event)) {
        --*static_cast<cl_uint*>(out);
    } else if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(out) == CL_COMPLETE) {
        const std::int64_t seen_ns = now_ns();
        note_complete(event, seen_ns, seen_ns);
    }
    return status;
}

}  // namespace

void trace_queues(cl_icd_dispatch& table) {
    table.clCreateCommandQueue = create_queue;
    table.clCreateCommandQueueWithProperties = create_queue_with;
    table.clGetCommandQueueInfo = queue_info;
    table.clReleaseCommandQueue = release_queue;
    table.clGetEventProfilingInfo = profiling_info;
    table.clGetEventInfo = event_info;
}

}  // namespace tickproof::layers
