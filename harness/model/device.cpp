#include "model/device.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tickproof {

std::string device_notice(const Device& device) {
    if (device.kind != DeviceKind::cpu) {
        return {};
    }
    const bool pocl = device.platform == "Portable Computing Language";
    return fmt::format("This is a CPU device on {}{}: the results say nothing about a GPU.", device.platform,
                       pocl ? " (PoCL)" : "");
}

std::string title_of(const Device& device) {
    return fmt::format("{} ({})", device.name, device.platform);
}

}  // namespace tickproof
