#pragma once

#include "workloads/user/description.hpp"

namespace tickproof::user {

// The job's source, built once in a process. Throws Error with the build log.
const KernelProgram& program_of(DeviceContext& driver, const workload::UserKernel& user,
                                const Description& description);

// Holds the description against its kernels' signatures and the device's limits, and launches nothing.
// Throws an Error that names the line.
void require_fit(const Device& device, const DeviceLimits& limits, const KernelProgram& program,
                 const Description& description);

// Sets a scalar or local memory, or else the buffer.
void set_argument(Kernel& kernel, unsigned index, const Argument& argument, const Buffer* buffer);

}  // namespace tickproof::user
