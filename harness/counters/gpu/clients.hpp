#pragma once

#include <functional>
#include <optional>

#include "model/device.hpp"
#include "system/libraries.hpp"

namespace tickproof {

// What other processes did on a GPU, as in Load.
struct GpuUse {
    std::optional<int> processes;
    std::optional<double> share;
    bool partly_seen = false;
};

// Gives their use since it last looked. Opening it loads no driver; whoever calls it must have a context on
// the card.
using GpuClients = std::function<GpuUse()>;
GpuClients open_gpu_clients(const Device& device);

// Counts the other compute processes. Empty when NVML does not know the card.
using NvmlClients = std::function<std::optional<int>()>;
NvmlClients open_nvml_clients(const SharedLibrary& nvml, const Device& device);

}  // namespace tickproof
