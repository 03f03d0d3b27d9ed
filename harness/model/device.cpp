#include "model/device.hpp"

#include <fmt/format.h>

#include <utility>

#include "model/device_identity.hpp"

namespace tickproof {

DeviceIdentity shared_identity(const Device& one, const Device& other) {
    for (const auto& [by, field] : {std::pair(Identifier::uuid, &Device::uuid),
                                    std::pair(Identifier::pci_address, &Device::pci_address),
                                    std::pair(Identifier::name, &Device::name)}) {
        if (!(one.*field).empty() && !(other.*field).empty()) {
            return one.*field == other.*field ? DeviceIdentity{by, one.*field} : DeviceIdentity{};
        }
    }
    return {};
}

std::string device_notice(const Device& device) {
    if (device.kind != DeviceKind::cpu) {
        return {};
    }
    const bool pocl = device.platform == "Portable Computing Language";
    return fmt::format("This is a CPU device on {}{}: the results say nothing about a GPU.", device.platform,
                       pocl ? " (PoCL)" : "");
}

std::string api_title(const std::string& api) {
    return api == cuda_api ? "CUDA" : api == opencl_api ? "OpenCL" : api;
}

std::string uuid_text(std::span<const unsigned char, 16> bytes) {
    std::string text = fmt::format("{:02x}", fmt::join(bytes, ""));
    for (const std::size_t position : {20, 16, 12, 8}) {
        text.insert(position, "-");
    }
    return text;
}

std::string label_of(const Device& device) {
    return device.name + (is_cuda(device) ? " under CUDA" : "");
}

std::string place_of(const Device& device) {
    return fmt::format("{}:{}", is_cuda(device) ? device.api : std::to_string(device.platform_index),
                       device.device_index);
}

std::string title_of(const Device& device) {
    return fmt::format("{} ({})", device.name, device.platform);
}

bool same_hardware(const Device& one, const Device& other) {
    // Every driver has its own name for the host's CPU.
    if (one.kind != other.kind || one.kind == DeviceKind::cpu) {
        return one.kind == other.kind;
    }
    const bool unknown = identity_of(one).by == Identifier::none || identity_of(other).by == Identifier::none;
    return unknown || shared_identity(one, other).by != Identifier::none;
}

}  // namespace tickproof
