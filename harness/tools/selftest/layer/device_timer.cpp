#include "tools/selftest/layer/device_timer.hpp"

#include <map>
#include <mutex>

namespace tickproof::layers {
namespace {

cl_ulong driver_resolution_ns(cl_platform_id platform) {
    cl_ulong resolution_ns = 0;
    next().clGetPlatformInfo(platform, CL_PLATFORM_HOST_TIMER_RESOLUTION, sizeof resolution_ns,
                             &resolution_ns, nullptr);
    return resolution_ns;
}

// Asked first, because a driver older than OpenCL 2.1 has no such entry in its table to call.
bool driver_has_timer(cl_device_id device) {
    cl_platform_id platform = nullptr;
    return next().clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr) ==
               CL_SUCCESS &&
           driver_resolution_ns(platform) != 0;
}

// One for each device, never released: at exit the driver may be gone before the layer.
struct Probe {
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    cl_mem buffer = nullptr;
};

cl_int open_probe(cl_device_id device, Probe& probe) {
    cl_int status = CL_SUCCESS;
    if (probe.context == nullptr) {
        probe.context = next().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    }
    if (status == CL_SUCCESS && probe.queue == nullptr) {
        probe.queue = next().clCreateCommandQueue(probe.context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    }
    if (status == CL_SUCCESS && probe.buffer == nullptr) {
        probe.buffer =
            next().clCreateBuffer(probe.context, CL_MEM_READ_WRITE, sizeof(cl_int), nullptr, &status);
    }
    return status;
}

// A write, since a driver may complete a marker on an empty queue without asking the device.
cl_int read_probe(const Probe& probe, cl_ulong* device_ns) {
    const cl_int word = 0;
    cl_event event = nullptr;
    cl_int status = next().clEnqueueWriteBuffer(probe.queue, probe.buffer, CL_TRUE, 0, sizeof word, &word, 0,
                                                nullptr, &event);
    if (status != CL_SUCCESS) {
        return status;
    }
    next().clWaitForEvents(1, &event);
    status =
        next().clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), device_ns, nullptr);
    next().clReleaseEvent(event);
    return status;
}

}  // namespace

cl_int supplied_device_timer(cl_device_id device, cl_ulong* device_ns, cl_ulong* host_ns) {
    if (driver_has_timer(device) &&
        next().clGetDeviceAndHostTimer(device, device_ns, host_ns) == CL_SUCCESS) {
        return CL_SUCCESS;
    }
    if (device_ns == nullptr || host_ns == nullptr) {
        return CL_INVALID_VALUE;
    }
    static std::mutex mutex;
    static std::map<cl_device_id, Probe> probes;
    const std::lock_guard lock(mutex);
    Probe& probe = probes[device];
    cl_int status = open_probe(device, probe);
    if (status == CL_SUCCESS) {
        status = read_probe(probe, device_ns);
    }
    *host_ns = static_cast<cl_ulong>(now_ns());
    return status;
}

cl_int supplied_host_timer(cl_device_id device, cl_ulong* host_ns) {
    if (driver_has_timer(device)) {
        return next().clGetHostTimer(device, host_ns);
    }
    if (host_ns == nullptr) {
        return CL_INVALID_VALUE;
    }
    *host_ns = static_cast<cl_ulong>(now_ns());
    return CL_SUCCESS;
}

cl_int supplied_platform_info(cl_platform_id platform, cl_platform_info name, std::size_t capacity, void* out,
                              std::size_t* size_out) {
    if (name != CL_PLATFORM_HOST_TIMER_RESOLUTION || driver_resolution_ns(platform) != 0) {
        return next().clGetPlatformInfo(platform, name, capacity, out, size_out);
    }
    const cl_ulong resolution_ns = 1;
    return answer(&resolution_ns, sizeof resolution_ns, capacity, out, size_out);
}

}  // namespace tickproof::layers
