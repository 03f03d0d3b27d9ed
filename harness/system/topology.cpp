#include "system/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "model/error.hpp"
#include "system/files.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// Numbers the cores or the sockets as they are met. hwloc's own numbers start again at each depth of its
// tree, and a core whose second thread is offline can lie deeper than the others.
class Numbering {
public:
    explicit Numbering(hwloc_obj_type_t type) : type_(type) {}

    // A thread that lies in none stands for `otherwise`.
    int of(const hwloc_obj* thread, const hwloc_obj* otherwise) {
        const hwloc_obj* above = thread;
        while (above != nullptr && above->type != type_) {
            above = above->parent;
        }
        return numbers_.try_emplace(above != nullptr ? above : otherwise, numbers_.size()).first->second;
    }

private:
    hwloc_obj_type_t type_;
    std::map<const hwloc_obj*, int> numbers_;
};

// What tells a CPU's microarchitecture from another's in the same machine.
std::string core_design(hwloc_topology_t machine, hwloc_obj_t thread, int kind,
                        const std::filesystem::path& root) {
    std::string design;
    unsigned count = 0;
    hwloc_info_s* infos = nullptr;
    hwloc_cpukinds_get_info(machine, kind, nullptr, nullptr, &count, &infos, 0);
    for (const hwloc_info_s& info : std::span(infos, count)) {
        design += std::string_view(info.name) == "CoreType" ? info.value : "";
    }
    const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> atoms(hwloc_bitmap_alloc(),
                                                                          hwloc_bitmap_free);
    hwloc_bitmap_list_sscanf(
        atoms.get(), sysfs::text(root / "sys/bus/event_source/devices/cpu_atom/cpus").value_or("").c_str());
    design += hwloc_bitmap_isset(atoms.get(), thread->os_index) != 0 ? " atom" : "";
    // Of Arm's identification, the maker and the part, without the revision.
    constexpr std::int64_t maker_and_part = 0xFF00'FFF0;
    const auto arm_id =
        sysfs::number(root / "sys/devices/system/cpu" / ("cpu" + std::to_string(thread->os_index)) /
                      "regs/identification/midr_el1");
    return design + std::to_string(arm_id.value_or(0) & maker_and_part);
}

// hwloc also tells CPUs apart by their top frequency, and on many machines each core has its own. So the
// cores of one design all take the rank of its fastest.
void merge_like_kinds(std::vector<Cpu>& cpus, const std::vector<std::string>& designs) {
    std::map<std::string, int> best;
    for (std::size_t at = 0; at < cpus.size(); ++at) {
        best[designs[at]] = std::max(best[designs[at]], cpus[at].kind);
    }
    for (std::size_t at = 0; at < cpus.size(); ++at) {
        cpus[at].kind = best.size() > 1 ? best[designs[at]] : 0;
    }
}

// I/O devices stay filtered out, as they are by default: hwloc would load every OpenCL driver to list them.
Topology load_topology(const std::string& description, const std::vector<int>& allowed,
                       const std::filesystem::path& root) {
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
    Numbering cores(HWLOC_OBJ_CORE);
    Numbering sockets(HWLOC_OBJ_PACKAGE);
    std::vector<std::string> designs;
    std::set<const hwloc_obj*> last_caches;
    for (hwloc_obj_t thread = nullptr;
         (thread = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, thread)) != nullptr;) {
        const auto id = static_cast<int>(thread->os_index);
        const int core = cores.of(thread, thread);
        const int socket = sockets.of(thread, nullptr);
        if (!allowed.empty() && !std::ranges::binary_search(allowed, id)) {
            continue;
        }
        topology.cpus.push_back(
            {.id = id,
             .core = core,
             .socket = socket,
             .node = hwloc_bitmap_first(thread->nodeset),
             .kind = std::max(0, hwloc_cpukinds_get_by_cpuset(machine, thread->cpuset, 0))});
        designs.push_back(core_design(machine, thread, topology.cpus.back().kind, root));
        const hwloc_obj* last_cache = nullptr;
        for (const hwloc_obj* above = thread; above != nullptr; above = above->parent) {
            last_cache = hwloc_obj_type_is_dcache(above->type) != 0 ? above : last_cache;
        }
        if (last_cache != nullptr && last_caches.insert(last_cache).second) {
            topology.cache_bytes += static_cast<std::int64_t>(last_cache->attr->cache.size);
        }
    }
    merge_like_kinds(topology.cpus, designs);
    std::ranges::sort(topology.cpus, {}, &Cpu::id);
    return topology;
}

}  // namespace

Topology read_topology(const Device& device, const std::filesystem::path& root,
                       const std::vector<int>& allowed) {
    Topology topology = load_topology("", allowed, root);
    // The kernel says -1 when the firmware did not tell it.
    const auto node = sysfs::number(root / "sys/bus/pci/devices" / device.pci_address / "numa_node");
    if (node >= 0) {
        topology.device_node = static_cast<int>(*node);
    }
    return topology;
}

Topology synthetic_topology(const std::string& description, const std::vector<int>& allowed) {
    return load_topology(description, allowed, "/nonexistent");
}

}  // namespace tickproof
