#pragma once

#include "device/opencl/layer/layer.hpp"

namespace tickproof::layers {

// clGetDeviceAndHostTimer, clGetHostTimer and clGetPlatformInfo as they would be if every driver had a
// device timer. Where one has none, its clock is read from the stamp of a tiny command.
cl_int supplied_device_timer(cl_device_id device, cl_ulong* device_ns, cl_ulong* host_ns);
cl_int supplied_host_timer(cl_device_id device, cl_ulong* host_ns);
cl_int supplied_platform_info(cl_platform_id platform, cl_platform_info name, std::size_t capacity, void* out,
                              std::size_t* size_out);

}  // namespace tickproof::layers
