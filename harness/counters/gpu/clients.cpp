#include "counters/gpu/clients.hpp"

#include "counters/gpu/nvml.hpp"
#include "model/units.hpp"
#include "system/files.hpp"
#include "system/load_meter.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

GpuClients uncached_gpu_clients(const Device& device) {
    try {
        if (GpuClients clients = open_nvml_clients(SharedLibrary("libnvidia-ml.so.1"), device)) {
            return clients;
        }
    } catch (const Unsupported&) {
        // No NVIDIA driver; the card may be a DRM one.
    }
    const bool drm =
        !device.pci_address.empty() && present("/sys/bus/pci/devices/" + device.pci_address + "/drm");
    return [drm, address = device.pci_address] {
        return drm ? std::optional(count_drm_clients(address)) : std::nullopt;
    };
}

}  // namespace

GpuClients open_nvml_clients(const SharedLibrary& nvml, const Device& device) {
    const std::optional<NvmlCard> card = NvmlCard::open(nvml, device);
    if (!card) {
        return {};
    }
    return [card]() -> std::optional<int> {
        constexpr int list_too_short = 7;  // which, for an empty list, is how the count comes back
        unsigned count = 0;
        const int status =
            card->call("nvmlDeviceGetComputeRunningProcesses_v3", &count, static_cast<void*>(nullptr));
        // NVML's process ids are the host's, so in a container ours is told by being one of them. A list
        // that lacks even ours shows that NVML cannot see.
        return status == list_too_short && count > 0 ? std::optional(static_cast<int>(count) - 1)
                                                     : std::nullopt;
    };
}

GpuClients open_gpu_clients(const Device& device) {
    // Asking takes milliseconds, which is as long as a short trial.
    constexpr std::int64_t fresh_for_ns = 250 * millisecond;
    return [count = uncached_gpu_clients(device), last = std::optional<int>(),
            stale_ns = std::int64_t{0}]() mutable {
        if (host_now_ns() >= stale_ns) {
            last = count();
            stale_ns = host_now_ns() + fresh_for_ns;
        }
        return last;
    };
}

}  // namespace tickproof
