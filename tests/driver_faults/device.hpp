#pragma once

// All that the programs in this folder share. They use nothing of tickproof, so that what they show cannot be
// its mistake. Each exits with 1 if the driver has the fault, 0 if not, and 2 if it cannot tell.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

inline void check(cl_int status, const char* step) {
    if (status != CL_SUCCESS) {
        std::fprintf(stderr, "Cannot %s: OpenCL status %d.\n", step, status);
        std::exit(2);
    }
}

inline int verdict(bool faulty) {
    std::puts(faulty ? "The driver has the fault." : "The driver does not have the fault.");
    return faulty ? 1 : 0;
}

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// The first device whose name contains the program's argument, if it has one.
inline cl_device_id choose_device(int argc, char** argv) {
    std::array<cl_platform_id, 16> platforms{};
    check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr), "list the platforms");
    for (cl_platform_id platform : platforms) {
        cl_device_id device = nullptr;
        std::array<char, 256> name{};
        if (platform != nullptr &&
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS &&
            clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr) == CL_SUCCESS &&
            (argc < 2 || std::strstr(name.data(), argv[1]) != nullptr)) {
            std::printf("Device: %s\n", name.data());
            return device;
        }
    }
    check(CL_DEVICE_NOT_FOUND, "find the device");
    return nullptr;
}

inline cl_ulong stamp_ns(const Owned<cl_event>& event, cl_profiling_info name) {
    cl_event handle = event.get();
    check(clWaitForEvents(1, &handle), "wait for the command");
    cl_ulong value_ns = 0;
    check(clGetEventProfilingInfo(handle, name, sizeof value_ns, &value_ns, nullptr), "read a stamp");
    return value_ns;
}

class Device {
public:
    Device(int argc, char** argv) : id_(choose_device(argc, argv)) {
        cl_int status = CL_SUCCESS;
        context_.reset(clCreateContext(nullptr, 1, &id_, nullptr, nullptr, &status));
        check(status, "create a context");
        queue_.reset(clCreateCommandQueue(context_.get(), id_, CL_QUEUE_PROFILING_ENABLE, &status));
        check(status, "create a queue");
    }

    cl_command_queue queue() const { return queue_.get(); }

    // Builds `kernel void run(global T* data)`, runs it on a copy of `data`, and copies the result back.
    template <typename Data>
    Owned<cl_event> run(const char* source, Data& data, std::size_t items = 1) const {
        cl_int status = CL_SUCCESS;
        const Owned<cl_program> program(
            clCreateProgramWithSource(context_.get(), 1, &source, nullptr, &status), clReleaseProgram);
        check(clBuildProgram(program.get(), 1, &id_, "", nullptr, nullptr), "build the kernel");
        const Owned<cl_kernel> kernel(clCreateKernel(program.get(), "run", &status), clReleaseKernel);
        cl_mem buffer = clCreateBuffer(context_.get(), CL_MEM_COPY_HOST_PTR, sizeof data, &data, &status);
        const Owned<cl_mem> owner(buffer, clReleaseMemObject);
        check(status, "create a buffer");
        check(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &buffer), "set the argument");
        cl_event event = nullptr;
        check(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &items, nullptr, 0, nullptr,
                                     &event),
              "launch the kernel");
        check(clEnqueueReadBuffer(queue_.get(), buffer, CL_TRUE, 0, sizeof data, &data, 1, &event, nullptr),
              "read the result");
        return {event, clReleaseEvent};
    }

private:
    cl_device_id id_;
    Owned<cl_context> context_{nullptr, clReleaseContext};
    Owned<cl_command_queue> queue_{nullptr, clReleaseCommandQueue};
};
