#pragma once

#include "tools/doctor/checkup.hpp"

namespace tickproof {

// CUDA's devices, whether each can compile a kernel, and what its mode means for measuring. A machine without
// the driver has a gap only if CUDA was `asked_for`.
Checkup check_cuda(const std::string& driver, bool asked_for);

}  // namespace tickproof
