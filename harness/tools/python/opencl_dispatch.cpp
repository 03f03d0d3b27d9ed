// OpenCL's calls, sent straight to the driver of the object that they are given, as a loader would send them.
// So the library starts where there is no loader, and works with PyOpenCL's private one.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

namespace {

// Every object of a driver begins with its table.
const cl_icd_dispatch& driver_of(const void* object) {
    return **static_cast<const cl_icd_dispatch* const*>(object);
}

template <auto entry, typename Result, typename Object, typename... Rest>
Result forward(Object object, Rest... rest) {
    return (driver_of(object).*entry)(object, rest...);
}

}  // namespace

// An indirect function takes its definition from a template, so that no list of parameters is written again.
#define FORWARD(name)                            \
    static decltype(&(name)) resolve_##name() {  \
        return &forward<&cl_icd_dispatch::name>; \
    }                                            \
    decltype(name) name /* NOLINT(bugprone-macro-parentheses) */ __attribute__((ifunc("resolve_" #name)))

extern "C" {

FORWARD(clBuildProgram);
FORWARD(clCreateBuffer);
FORWARD(clCreateCommandQueue);
FORWARD(clCreateImage);
FORWARD(clCreateKernel);
FORWARD(clCreateProgramWithSource);
FORWARD(clCreateSampler);
FORWARD(clCreateUserEvent);
FORWARD(clEnqueueBarrierWithWaitList);
FORWARD(clEnqueueCopyBuffer);
FORWARD(clEnqueueFillBuffer);
FORWARD(clEnqueueMapBuffer);
FORWARD(clEnqueueMarkerWithWaitList);
FORWARD(clEnqueueNDRangeKernel);
FORWARD(clEnqueueReadBuffer);
FORWARD(clEnqueueReadImage);
FORWARD(clEnqueueUnmapMemObject);
FORWARD(clEnqueueWriteBuffer);
FORWARD(clEnqueueWriteImage);
FORWARD(clFinish);
FORWARD(clFlush);
FORWARD(clGetCommandQueueInfo);
FORWARD(clGetDeviceAndHostTimer);
FORWARD(clGetDeviceInfo);
FORWARD(clGetEventInfo);
FORWARD(clGetEventProfilingInfo);
FORWARD(clGetKernelArgInfo);
FORWARD(clGetKernelInfo);
FORWARD(clGetKernelWorkGroupInfo);
FORWARD(clGetPlatformInfo);
FORWARD(clGetProgramBuildInfo);
FORWARD(clGetProgramInfo);
FORWARD(clReleaseCommandQueue);
FORWARD(clReleaseContext);
FORWARD(clReleaseDevice);
FORWARD(clReleaseEvent);
FORWARD(clReleaseKernel);
FORWARD(clReleaseMemObject);
FORWARD(clReleaseProgram);
FORWARD(clReleaseSampler);
FORWARD(clRetainCommandQueue);
FORWARD(clRetainContext);
FORWARD(clRetainDevice);
FORWARD(clRetainEvent);
FORWARD(clRetainKernel);
FORWARD(clRetainMemObject);
FORWARD(clRetainProgram);
FORWARD(clRetainSampler);
FORWARD(clSetKernelArg);
FORWARD(clSetUserEventStatus);

cl_int clWaitForEvents(cl_uint num_events, const cl_event* event_list) {
    return driver_of(*event_list).clWaitForEvents(num_events, event_list);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint num_devices,
                           const cl_device_id* devices,
                           void (*pfn_notify)(const char*, const void*, size_t, void*), void* user_data,
                           cl_int* errcode_ret) {
    return driver_of(*devices).clCreateContext(properties, num_devices, devices, pfn_notify, user_data,
                                               errcode_ret);
}

}  // extern "C"
