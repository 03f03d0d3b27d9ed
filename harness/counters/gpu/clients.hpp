#pragma once

#include <functional>
#include <optional>

#include "model/device.hpp"
#include "system/libraries.hpp"

namespace tickproof {

// Counts the other processes on a GPU. The caller must have a context on it.
using GpuClients = std::function<std::optional<int>()>;

GpuClients open_gpu_clients(const Device& device);
GpuClients open_nvml_clients(const SharedLibrary& nvml, const Device& device);

}  // namespace tickproof
