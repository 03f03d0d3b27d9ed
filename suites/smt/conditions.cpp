#include "conditions.hpp"

#include <algorithm>
#include <map>

namespace tickproof::suites::smt {
namespace {

// Several of the scheduler's time slices, so that a neighbour on the same CPU gets its turns.
constexpr std::int64_t condition_ns = 25 * millisecond;

Job condition_job(const Planning& planning, const std::string& block, const std::string& name,
                  const Placement& placement) {
    const Device& device = planning.readings.device();
    Job job{.name = block + "/" + name,
            .timing = {.warmup_blocks = 4, .blocks = 2000, .min_blocks = 20, .budget_ns = condition_ns},
            .block = block,
            .placement = placement,
            .processes = planning.profile.processes};
    if (block == "pinning") {
        // One work-item, since an unpinned CPU device would otherwise gain more cores as well.
        job.workload = workload::Chain{};
        job.timing.variants = {{0}, {device.kind == DeviceKind::gpu ? 8 * kibibyte : 64 * kibibyte}};
    } else {
        job.workload = workload::Gain{};
        job.timing.variants = {
            {64},
            {device.kind == DeviceKind::gpu ? std::min(16 * mebibyte, device.max_buffer_bytes / 8)
                                            : 128 * kibibyte}};
    }
    return job;
}

}  // namespace

std::vector<Condition> conditions(const Layout& layout) {
    std::vector<Condition> all;
    const auto add_neighbours = [&](const char* block, const std::string& place, const char* where,
                                    std::optional<int> cpu, const char* why_not) {
        for (const Work work : {Work::compute, Work::memory}) {
            all.push_back({block, fmt::format("{}_{}", place, name_of(work)),
                           fmt::format("a {}-bound neighbour on {}", name_of(work), where),
                           cpu ? std::optional(Placement{.cpu = layout.home, .neighbours = {{*cpu, work}}})
                               : std::nullopt,
                           why_not, where});
        }
    };
    add_neighbours("siblings", "sibling", "the SMT sibling", layout.sibling,
                   "No two of the allowed CPUs are shown to share a core.");
    add_neighbours("neighbours", "same_cpu", "the same logical CPU", layout.home, "");
    add_neighbours("neighbours", "other_core", "another core", layout.other_core,
                   "The allowed CPUs include no other core of that socket.");
    add_neighbours("neighbours", "other_socket", "another socket", layout.other_socket,
                   "The allowed CPUs are all on one socket.");

    const bool may_move = layout.sibling || layout.other_core || layout.other_socket;
    const auto unpinned = [&](std::vector<Neighbour> neighbours) {
        return may_move ? std::optional(Placement{.neighbours = std::move(neighbours)}) : std::nullopt;
    };
    const char* one_cpu = "The process may use only one CPU.";
    all.push_back({"pinning", "unpinned", "no pinning", unpinned({}), one_cpu});
    all.push_back({"pinning", "unpinned_busy", "no pinning, and one CPU busy",
                   unpinned({{layout.home, Work::compute}}), one_cpu});
    all.push_back({"neighbours", "control", "no change, as a control", Placement{.cpu = layout.home}, ""});
    return all;
}

Jobs condition_jobs(const Planning& planning, const Layout& layout) {
    Jobs jobs;
    for (const Condition& condition : conditions(layout)) {
        if (!condition.placement) {
            continue;
        }
        if (std::ranges::count(jobs, condition.baseline(), &Job::name) == 0) {
            jobs.push_back(condition_job(planning, condition.block, "alone", {.cpu = layout.home}));
        }
        jobs.push_back(condition_job(planning, condition.block, condition.name, *condition.placement));
    }
    return jobs;
}

std::vector<std::vector<int>> home_cores(const Topology& topology) {
    const auto siblings = [&](const Cpu& cpu) {
        return std::ranges::count(topology.cpus, cpu.core, &Cpu::core) > 1;
    };
    const Cpu best = std::ranges::max(topology.cpus, {}, [&](const Cpu& cpu) {
        return std::tuple(cpu.node == topology.device_node, cpu.node >= 0, cpu.kind, siblings(cpu));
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

InterruptLoad interrupt_load(const Topology& topology, const std::vector<int>& core) {
    const std::vector<int>& cpus = topology.interrupt_cpus;
    if (!cpus.empty() && std::ranges::count(core, cpus.front()) > 0) {
        return InterruptLoad::heavy;
    }
    return core.front() == 0 || std::ranges::find_first_of(core, cpus) != core.end() ? InterruptLoad::some
                                                                                     : InterruptLoad::little;
}

Layout lay_out(const Topology& topology) {
    std::vector<std::vector<int>> cores = home_cores(topology);
    // A core with a sibling if there is one, and one that interrupts leave alone.
    std::ranges::stable_sort(cores, {}, [&](const std::vector<int>& core) {
        return std::pair(core.size() == 1, interrupt_load(topology, core));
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
        if (cpu.node != home.node && cpu.node >= 0 &&
            (!layout.remote || (layout.remote->socket == home.socket && cpu.socket != home.socket))) {
            layout.remote = cpu;
        }
    }
    return layout;
}

}  // namespace tickproof::suites::smt
