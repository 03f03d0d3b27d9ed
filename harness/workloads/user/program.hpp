#pragma once

#include "workloads/user/description.hpp"

namespace tickproof::user {

// Built once in a process. Throws Error with the build log.
const KernelProgram& program_of(DeviceContext& driver, const workload::UserKernel& user,
                                const Description& description);

// Holds the description against its kernels' signatures and the device's limits, and launches nothing.
// Throws an Error that names the line.
void require_fit(const Device& device, DeviceContext& driver, const KernelProgram& program,
                 const Description& description);

// A buffer or an image.
std::unique_ptr<Buffer> allocate_argument(DeviceContext& driver, const Argument& argument);

// The launch's kernel with its arguments set. `memory` has an entry for each of the description's.
std::unique_ptr<Kernel> bound_kernel(const KernelProgram& program, const Description& description,
                                     const DescribedLaunch& launch,
                                     std::span<const std::unique_ptr<Buffer>> memory);

}  // namespace tickproof::user
