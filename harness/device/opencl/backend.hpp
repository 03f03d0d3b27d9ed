#pragma once

#include "device/backend.hpp"
#include "device/opencl/session.hpp"

namespace tickproof {

Backend opencl_backend();

// For a program that has chosen its own device, and perhaps has its own context and queue.
std::unique_ptr<DeviceContext> opencl_context(const cl::Device& device, const cl::Context& context = {});
cl::Event enqueue_launch(cl_command_queue queue, const op::Launch& launch);

// For what measures OpenCL's own calls. Throws Unsupported under any other API.
Session& opencl_session(DeviceContext& context);

// Between the seam's objects and OpenCL's.
std::unique_ptr<Buffer> wrap(cl::Buffer buffer);
std::unique_ptr<Kernel> wrap(cl::Kernel kernel, const Session& session);
const cl::Buffer& unwrap(const Buffer& buffer);
const cl::Kernel& unwrap(const Kernel& kernel);

}  // namespace tickproof
