#include "counters/gpu/clients.hpp"

#include "counters/gpu/drm_clients.hpp"
#include "counters/gpu/nvml.hpp"
#include "model/units.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

class GpuClientMeter {
public:
    explicit GpuClientMeter(const Device& device) : device_(device) {
        // A card under NVIDIA's driver may have DRM nodes too, but its work does not go through them.
        if (!device.pci_address.empty() && present("/sys/bus/pci/devices/" + device.pci_address + "/drm") &&
            !present("/proc/driver/nvidia/gpus/" + device.pci_address)) {
            drm_.emplace(device.pci_address, host_now_ns());
        }
    }

    GpuUse operator()() {
        // Asking takes milliseconds, which is as long as a short trial.
        constexpr std::int64_t fresh_for_ns = 250 * millisecond;
        if (host_now_ns() >= stale_ns_) {
            last_ = ask();
            stale_ns_ = host_now_ns() + fresh_for_ns;
        }
        return last_;
    }

private:
    GpuUse ask() {
        if (!nvml_) {
            try {
                nvml_ = open_nvml_clients(SharedLibrary("libnvidia-ml.so.1"), device_);
            } catch (const Unsupported&) {
                nvml_.emplace();
            }
        }
        if (*nvml_) {
            return {.processes = (*nvml_)()};
        }
        return drm_ ? drm_->since_last(host_now_ns()) : GpuUse{};
    }

    Device device_;
    std::optional<NvmlClients> nvml_;
    std::optional<DrmMeter> drm_;
    GpuUse last_;
    std::int64_t stale_ns_ = 0;
};

}  // namespace

NvmlClients open_nvml_clients(const SharedLibrary& nvml, const Device& device) {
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
    return GpuClientMeter(device);
}

}  // namespace tickproof
