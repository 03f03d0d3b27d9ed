#include "counters/perf/cpu_model.hpp"

#include <algorithm>
#include <cstdlib>

#include "system/sysfs.hpp"

namespace tickproof {

bool CpuModel::is_intel(std::initializer_list<int> models) const {
    return vendor == "GenuineIntel" && family == 6 && std::ranges::count(models, model) > 0;
}

CpuModel cpu_model(const std::filesystem::path& root) {
    const auto field = [&](const char* key) { return sysfs::field(root / "proc/cpuinfo", key).value_or(""); };
    const auto number = [&](const char* key) {
        return static_cast<int>(std::strtol(field(key).c_str(), nullptr, 10));
    };
    return {.vendor = field("vendor_id"),
            .name = field("model name"),
            .family = number("cpu family"),
            .model = number("model"),
            .stepping = number("stepping"),
            .arm = !field("CPU implementer").empty()};
}

}  // namespace tickproof
