#pragma once

#include "device/opencl/session.hpp"
#include "workloads/user/description.hpp"

namespace tickproof::user {

// The job's source, built once in a process. Throws Error with the build log.
const cl::Program& program_of(Session& session, const Job& job, const Description& description);

// Holds the description against its kernels' signatures and the device's limits, and launches nothing.
// Throws an Error that names the line.
void require_fit(Session& session, const cl::Program& program, const Description& description);

// Sets a scalar or local memory, or else the buffer.
void set_argument(cl::Kernel& kernel, cl_uint index, const Argument& argument, const cl::Buffer& buffer);

}  // namespace tickproof::user
