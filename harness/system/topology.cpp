#include "system/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>
#include <set>

#include "model/error.hpp"
#include "system/affinity.hpp"
#include "system/files.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

int ancestor_index(hwloc_topology_t machine, hwloc_obj_t thread, hwloc_obj_type_t type, int otherwise) {
    const hwloc_obj* ancestor = hwloc_get_ancestor_obj_by_type(machine, type, thread);
    return ancestor != nullptr ? static_cast<int>(ancestor->logical_index) : otherwise;
}

// I/O devices stay filtered out, as they are by default: hwloc would load every OpenCL driver to list them.
Topology load_topology(const std::string& description, const std::vector<int>& allowed) {
    hwloc_topology_t machine = nullptr;
    if (hwloc_topology_init(&machine) != 0) {
        throw Error("read the CPU topology", last_error());
    }
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(machine, hwloc_topology_destroy);
    if ((!description.empty() && hwloc_topology_set_synthetic(machine, description.c_str()) != 0) ||
        hwloc_topology_load(machine) != 0) {
        throw Error("read the CPU topology", last_error(), "Check any HWLOC_ variables in the environment.");
    }
    Topology topology;
    std::set<const hwloc_obj*> last_caches;
    for (hwloc_obj_t thread = nullptr;
         (thread = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, thread)) != nullptr;) {
        const auto id = static_cast<int>(thread->os_index);
        if (!allowed.empty() && !std::ranges::binary_search(allowed, id)) {
            continue;
        }
        topology.cpus.push_back(
            {.id = id,
             .core = ancestor_index(machine, thread, HWLOC_OBJ_CORE, id),
             .socket = ancestor_index(machine, thread, HWLOC_OBJ_PACKAGE, 0),
             .node = std::max(0, hwloc_bitmap_first(thread->nodeset)),
             .kind = std::max(0, hwloc_cpukinds_get_by_cpuset(machine, thread->cpuset, 0))});
        const hwloc_obj* last_cache = nullptr;
        for (const hwloc_obj* above = thread; above != nullptr; above = above->parent) {
            last_cache = hwloc_obj_type_is_dcache(above->type) != 0 ? above : last_cache;
        }
        if (last_cache != nullptr && last_caches.insert(last_cache).second) {
            topology.cache_bytes += static_cast<std::int64_t>(last_cache->attr->cache.size);
        }
    }
    std::ranges::sort(topology.cpus, {}, &Cpu::id);
    return topology;
}

}  // namespace

Topology read_topology(const Device& device, const std::filesystem::path& root) {
    Topology topology = load_topology("", allowed_cpus());
    // The kernel says -1 when the firmware did not tell it.
    const auto node = sysfs::number(root / "sys/bus/pci/devices" / device.pci_address / "numa_node");
    if (node >= 0) {
        topology.device_node = static_cast<int>(*node);
    }
    return topology;
}

Topology synthetic_topology(const std::string& description, const std::vector<int>& allowed) {
    return load_topology(description, allowed);
}

}  // namespace tickproof
