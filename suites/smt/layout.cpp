#include <algorithm>

#include "smt.hpp"

namespace tickproof::suites::smt {

std::vector<std::vector<int>> home_cores(const Topology& topology) {
    const auto siblings = [&](const Cpu& cpu) {
        return std::ranges::count(topology.cpus, cpu.core, &Cpu::core) > 1;
    };
    const Cpu best = std::ranges::max(topology.cpus, {}, [&](const Cpu& cpu) {
        return std::tuple(cpu.node == topology.device_node, cpu.kind, siblings(cpu));
    });
    std::map<int, std::vector<int>> by_core;
    for (const Cpu& cpu : topology.cpus) {
        if (cpu.node == best.node && cpu.socket == best.socket && cpu.kind == best.kind) {
            by_core[cpu.core].push_back(cpu.id);
        }
    }
    std::vector<std::vector<int>> cores;
    cores.reserve(by_core.size());
    for (const auto& [core, cpus] : by_core) {
        cores.push_back(cpus);
    }
    return cores;
}

Layout lay_out(const Topology& topology) {
    std::vector<std::vector<int>> cores = home_cores(topology);
    // A core with a sibling if there is one, and not CPU 0's, which serves the most interrupts.
    std::ranges::stable_sort(cores, {}, [](const std::vector<int>& core) {
        return std::pair(core.size() == 1, core.front() == 0);
    });
    const Cpu home = *std::ranges::find(topology.cpus, cores.front().front(), &Cpu::id);
    Layout layout{.home = home.id, .node = home.node};
    if (cores.front().size() > 1) {
        layout.sibling = cores.front()[1];
    }
    if (cores.size() > 1) {
        layout.other_core = cores[1].front();
    }
    for (const Cpu& cpu : topology.cpus) {
        if (!layout.other_core && cpu.socket == home.socket && cpu.core != home.core) {
            layout.other_core = cpu.id;
        }
        if (!layout.other_socket && cpu.socket != home.socket) {
            layout.other_socket = cpu.id;
        }
        // Across sockets if possible: nodes within one socket differ little.
        if (cpu.node != home.node &&
            (!layout.remote || (layout.remote->socket == home.socket && cpu.socket != home.socket))) {
            layout.remote = cpu;
        }
    }
    return layout;
}

}  // namespace tickproof::suites::smt
