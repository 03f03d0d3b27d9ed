#pragma once

#include <CL/cl.h>

#include <array>
#include <stdexcept>

// The first GPU, or else the first device.
inline cl_device_id first_device() {
    std::array<cl_platform_id, 16> platforms{};
    cl_uint count = 0;
    clGetPlatformIDs(platforms.size(), platforms.data(), &count);
    for (const cl_device_type type :
         {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
        for (cl_uint index = 0; index < count; ++index) {
            if (cl_device_id device = nullptr;
                clGetDeviceIDs(platforms.at(index), type, 1, &device, nullptr) == CL_SUCCESS) {
                return device;
            }
        }
    }
    throw std::runtime_error("there is no OpenCL device");
}
