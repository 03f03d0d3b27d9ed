// Kernel times from CUPTI's activity records, which profilers such as PyTorch's show.
#pragma once

#include <cstdint>
#include <optional>

namespace tickproof::cuda {

// From here on every launch of the process is recorded, and costs more. Throws Unsupported where there is no
// CUPTI that works with the driver.
void record_kernels();

// Of the last kernel to have ended since the call before. Empty when CUPTI has no times for any.
std::optional<std::int64_t> take_kernel_duration_ns();

}  // namespace tickproof::cuda
