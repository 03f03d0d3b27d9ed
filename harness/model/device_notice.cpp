#include "model/device_notice.hpp"

#include <fmt/format.h>

namespace tickproof {

std::string device_notice(const Device& device) {
    if (device.kind != DeviceKind::cpu) {
        return {};
    }
    const bool pocl = device.platform == "Portable Computing Language";
    return fmt::format("This is a CPU device on {}{}: the results say nothing about a GPU.", device.platform,
                       pocl ? " (PoCL)" : "");
}

}  // namespace tickproof
