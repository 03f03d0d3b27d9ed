#include "counters/memory_reach.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/files.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

constexpr const char* nodes_folder = "sys/devices/system/node";

std::optional<std::int64_t> socket_of_cpu(int cpu, const std::filesystem::path& root) {
    return sysfs::number(root /
                         fmt::format("sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu));
}

}  // namespace

MemoryReach reach_of_new_pages(const PagePlacement& before, const PagePlacement& after, int cpu,
                               const std::filesystem::path& root) {
    double all = 0;
    double on_other_sockets = 0;
    double cpuless = 0;
    for (const auto& [node, bytes] : after.bytes_by_node) {
        const std::int64_t earlier = before.bytes_by_node.contains(node) ? before.bytes_by_node.at(node) : 0;
        const auto gained = static_cast<double>(std::max<std::int64_t>(bytes - earlier, 0));
        const auto cpus = sysfs::text(root / nodes_folder / fmt::format("node{}/cpulist", node));
        all += gained;
        if (!cpus) {
            cpuless += gained;
        } else if (socket_of_cpu(std::stoi(*cpus), root) != socket_of_cpu(cpu, root)) {
            on_other_sockets += gained;
        }
    }
    return all > 0 ? MemoryReach{on_other_sockets / all, cpuless / all} : MemoryReach{};
}

bool has_memory_side_cache(const std::filesystem::path& root) {
    return std::ranges::any_of(sysfs::entries(root / nodes_folder), [](const std::filesystem::path& node) {
        return present(node / "memory_side_cache");
    });
}

}  // namespace tickproof
