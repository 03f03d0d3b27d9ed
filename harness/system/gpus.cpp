#include "system/gpus.hpp"

#include <algorithm>
#include <optional>

#include "system/sysfs.hpp"

namespace tickproof {
namespace {

constexpr std::int64_t pci_vendor_nvidia = 0x10de;
constexpr std::int64_t pci_vendor_amd = 0x1002;
constexpr std::int64_t pci_vendor_intel = 0x8086;
constexpr std::int64_t pci_class_display = 0x03;
constexpr std::int64_t pci_class_accelerator = 0x12;  // AMD Instinct
// The consoles of older servers, which carry AMD's vendor id.
constexpr std::int64_t pci_device_es1000 = 0x515e;
constexpr std::int64_t pci_device_rage_xl = 0x4752;

std::optional<GpuVendor> gpu_vendor(const std::filesystem::path& pci_device) {
    const std::int64_t base_class = sysfs::number(pci_device / "class").value_or(0) >> 16;
    const auto vendor = sysfs::number(pci_device / "vendor");
    const auto model = sysfs::number(pci_device / "device");
    const bool display = base_class == pci_class_display;
    if (vendor == pci_vendor_amd && (display || base_class == pci_class_accelerator) &&
        model != pci_device_es1000 && model != pci_device_rage_xl) {
        return GpuVendor::amd;
    }
    if (vendor == pci_vendor_nvidia && display) {
        return GpuVendor::nvidia;
    }
    if (vendor == pci_vendor_intel && display) {
        return GpuVendor::intel;
    }
    return std::nullopt;
}

bool passed_to_guest(const std::filesystem::path& pci_device) {
    std::error_code unbound;
    return std::filesystem::read_symlink(pci_device / "driver", unbound).filename() == "vfio-pci";
}

// Of /dev/nvidia0 and so on.
std::vector<std::string> nvidia_minor_numbers(const std::filesystem::path& root) {
    constexpr std::string_view prefix = "nvidia";
    std::vector<std::string> minors;
    for (const auto& file : sysfs::entries(root / "dev")) {
        const std::string name = file.filename();
        if (name.starts_with(prefix) && name.size() > prefix.size() &&
            name.find_first_not_of("0123456789", prefix.size()) == std::string::npos) {
            minors.push_back(name.substr(prefix.size()));
        }
    }
    return minors;
}

// A container sees every card of its host on the bus, but has device files only for its own.
std::vector<Gpu> nvidia_driver_gpus(const std::filesystem::path& root,
                                    const std::vector<std::string>& minors) {
    std::vector<Gpu> gpus;
    for (const auto& card : sysfs::entries(root / "proc/driver/nvidia/gpus")) {
        const auto minor = sysfs::field(card / "information", "Device Minor");
        if (!minor || minors.empty() || std::find(minors.begin(), minors.end(), *minor) != minors.end()) {
            gpus.push_back({.vendor = GpuVendor::nvidia,
                            .pci_address = card.filename(),
                            .model = sysfs::field(card / "information", "Model").value_or("")});
        }
    }
    if (gpus.empty()) {
        gpus.resize(minors.size(), {.vendor = GpuVendor::nvidia});
    }
    return gpus;
}

}  // namespace

std::vector<Gpu> find_gpus(const std::filesystem::path& root) {
    std::vector<Gpu> gpus = nvidia_driver_gpus(root, nvidia_minor_numbers(root));
    const bool nvidia_listed = !gpus.empty();
    for (const auto& device : sysfs::entries(root / "sys/bus/pci/devices")) {
        const auto vendor = gpu_vendor(device);
        if (vendor && !passed_to_guest(device) && !(vendor == GpuVendor::nvidia && nvidia_listed)) {
            gpus.push_back({.vendor = *vendor, .pci_address = device.filename()});
        }
    }
    return gpus;
}

}  // namespace tickproof
