// The OpenCL calls that the fault layer replaces.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "device/faults/chooser.hpp"
#include "device/opencl/layer/handle_table.hpp"
#include "tools/selftest/layer/device_timer.hpp"
#include "tools/selftest/layer/real_costs.hpp"
#include "tools/selftest/layer/timeline.hpp"

namespace tickproof::layers {
namespace {

using LaunchCount = std::atomic<std::int64_t>;

struct State {
    std::vector<FaultSpec> faults;
    Chooser chooser{faults};
    Timeline timeline{faults};
    HandleTable<cl_event, std::shared_ptr<Record>> events;
    HandleTable<cl_kernel, std::shared_ptr<LaunchCount>> kernels;
};

// Never destroyed: programs release OpenCL objects from their own static destructors.
State* state = nullptr;

bool planted(Kind kind) {
    return std::ranges::find(state->faults, kind, &FaultSpec::kind) != state->faults.end();
}

// Takes over the event, and shares it with the program if that asked for one.
void follow(const Enqueue& command, cl_event event, const std::shared_ptr<Record>& record) {
    record->event = event;
    if (command.event != nullptr) {
        next().clRetainEvent(event);
        *command.event = event;
        state->events.add(event, record);
    }
    state->timeline.add(record);
    if (command.blocking) {
        hold_until(state->timeline.settle(command.queue));
    }
}

struct Injector {
    template <typename Forward>
    static cl_int enqueue(Enqueue& command, const Forward& forward) {
        const auto launches = state->kernels.find(command.kernel);
        const bool stamped = command.event != nullptr && is_profiled(command.queue);
        const auto record = std::make_shared<Record>(Record{
            {state->chooser.decide(command.type, command.blocking, stamped, launches ? (*launches)++ : 0),
             command.type},
            command.queue,
            nullptr,
            now_ns()});
        if (!misbehave(record->decision)) {
            return CL_OUT_OF_RESOURCES;
        }
        const FaultSpec* wrong = record->decision.find(Kind::wrong_answer);
        cl_event event = nullptr;
        const cl_int status = wrong != nullptr && wrong->how == How::skip
                                  ? next().clEnqueueMarkerWithWaitList(command.queue, command.wait_count,
                                                                       command.wait_list, &event)
                                  : forward(&event);
        if (status != CL_SUCCESS) {
            return status;
        }
        if (wrong != nullptr) {
            corrupt(command.read_back, wrong->how);
        }
        follow(command, event, record);
        return CL_SUCCESS;
    }
};

// The event's record once it is complete, its planted slowness included; otherwise null.
std::shared_ptr<const Record> await(cl_event event) {
    auto record = state->events.find(event);
    if (!record || !state->timeline.settle(*record)) {
        return nullptr;
    }
    hold_until(record->ready_ns);
    return record;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
    const cl_int status = next().clWaitForEvents(count, events);
    if (status != CL_SUCCESS) {
        return status;
    }
    // All are settled before the hold, so that the lags of several queues overlap.
    std::int64_t ready_ns = 0;
    for (cl_event event : std::span(events, count)) {
        if (const auto record = state->events.find(event); record && state->timeline.settle(*record)) {
            ready_ns = std::max(ready_ns, record->ready_ns);
        }
    }
    hold_until(ready_ns);
    return status;
}

cl_int finish(cl_command_queue queue) {
    const cl_int status = next().clFinish(queue);
    hold_until(state->timeline.settle(queue));
    return status;
}

cl_int event_info(cl_event event, cl_event_info name, std::size_t capacity, void* out,
                  std::size_t* size_out) {
    const cl_int status = next().clGetEventInfo(event, name, capacity, out, size_out);
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && out != nullptr &&
        *static_cast<cl_int*>(out) == CL_COMPLETE) {
        await(event);
    }
    return status;
}

cl_int profiling_info(cl_event event, cl_profiling_info name, std::size_t capacity, void* out,
                      std::size_t* size_out) {
    cl_ulong value = 0;
    const cl_int status = next().clGetEventProfilingInfo(event, name, sizeof value, &value, nullptr);
    const cl_uint index = name - CL_PROFILING_COMMAND_QUEUED;
    const auto record = status == CL_SUCCESS && index < all_stamps.size() ? await(event) : nullptr;
    if (!record || !record->stamped) {
        return next().clGetEventProfilingInfo(event, name, capacity, out, size_out);
    }
    const FaultSpec* missing = record->decision.find(Kind::missing);
    if (missing != nullptr && missing->how == How::refused) {
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    }
    value = missing != nullptr ? 0 : record->times.values.at(index);
    const bool unwritten = missing != nullptr && missing->how == How::unwritten;
    return answer(&value, sizeof value, capacity, unwritten ? nullptr : out, size_out);
}

cl_int device_and_host_timer(cl_device_id device, cl_ulong* device_ns, cl_ulong* host_ns) {
    const cl_int status = planted(Kind::timebase)
                              ? supplied_device_timer(device, device_ns, host_ns)
                              : next().clGetDeviceAndHostTimer(device, device_ns, host_ns);
    if (status == CL_SUCCESS) {
        *device_ns = state->timeline.device_timer(*device_ns);
    }
    return status;
}

cl_kernel count_launches(cl_kernel kernel) {
    if (kernel != nullptr) {
        state->kernels.add(kernel, std::make_shared<LaunchCount>(0));
    }
    return kernel;
}

cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count_out) {
    cl_uint own_count = 0;
    cl_uint* count = count_out != nullptr ? count_out : &own_count;
    const cl_int status = next().clCreateKernelsInProgram(program, capacity, kernels, count);
    if (status == CL_SUCCESS && kernels != nullptr) {
        std::for_each_n(kernels, *count, count_launches);
    }
    return status;
}

void follow_lifetimes(cl_icd_dispatch& table) {
    table.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
        return count_launches(next().clCreateKernel(program, name, status));
    };
    table.clCloneKernel = [](cl_kernel kernel, cl_int* status) {
        return count_launches(next().clCloneKernel(kernel, status));
    };
    table.clCreateKernelsInProgram = create_kernels;
    table.clRetainKernel = [](cl_kernel kernel) {
        state->kernels.retain(kernel);
        return next().clRetainKernel(kernel);
    };
    table.clReleaseKernel = [](cl_kernel kernel) {
        state->kernels.release(kernel);
        return next().clReleaseKernel(kernel);
    };
    table.clRetainEvent = [](cl_event event) {
        state->events.retain(event);
        return next().clRetainEvent(event);
    };
    table.clReleaseEvent = [](cl_event event) {
        state->events.release(event);
        return next().clReleaseEvent(event);
    };
    table.clReleaseCommandQueue = [](cl_command_queue queue) {
        state->timeline.forget_idle_queues();
        return next().clReleaseCommandQueue(queue);
    };
}

void follow_events(cl_icd_dispatch& table) {
    follow_lifetimes(table);
    table.clWaitForEvents = wait_for_events;
    table.clFinish = finish;
    table.clGetEventInfo = event_info;
    table.clGetEventProfilingInfo = profiling_info;
    table.clGetDeviceAndHostTimer = device_and_host_timer;
    if (planted(Kind::timebase)) {
        table.clGetHostTimer = supplied_host_timer;
        table.clGetPlatformInfo = supplied_platform_info;
    }
}

}  // namespace

std::string_view layer_name() {
    return "tickproof fault layer";
}

void install(cl_icd_dispatch& table) {
    const char* text = std::getenv("TICKPROOF_FAULT");
    const auto faults = parse_faults(text != nullptr ? text : "");
    auto followed = faults;
    std::erase_if(followed, [](const FaultSpec& fault) { return is_real_cost(fault.kind); });
    if (!followed.empty()) {
        state = new State{std::move(followed)};
        observe_enqueues<Delayed<Injector>>(table);
        follow_events(table);
    } else if (!faults.empty()) {
        observe_enqueues<Delayed<Untouched>>(table);
    }
    install_real_costs(faults, table);
}

}  // namespace tickproof::layers
