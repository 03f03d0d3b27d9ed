#include "smt.hpp"

#include <algorithm>
#include <set>

namespace tickproof::suites::smt {
namespace {

// Round 0 sweeps for shared cores, and round 1 confirms them beside the main measurement. Work that depends
// on which CPUs share a core waits for round 2, when that is known.
Jobs plan(const Planning& planning) {
    const Readings& readings = planning.readings;
    if (readings.topology().cpus.empty() || planning.round > 2) {
        return {};
    }
    if (planning.round == 0) {
        return sweep_jobs(readings.topology());
    }
    const Topology topology = planning.round == 1 ? suspected_topology(readings) : proven_topology(readings);
    Jobs jobs = condition_jobs(planning, lay_out(topology));
    std::ranges::copy(scaling_jobs(planning, topology), std::back_inserter(jobs));
    // A suspicion that did not hold may have kept a condition out of round 1; its block then runs again.
    const std::set<std::string> late{"siblings", "scaling"};
    std::set<std::string> wanted = late;
    for (const Job& job : jobs) {
        if (!job.block.empty() && !readings.planned(job.name)) {
            wanted.insert(job.block);
        }
    }
    std::erase_if(jobs, [&](const Job& job) {
        return planning.round == 1 ? late.contains(job.block) : !wanted.contains(job.block);
    });
    if (planning.round == 1) {
        std::ranges::copy(confirmation_jobs(readings, planning.profile), std::back_inserter(jobs));
    }
    return jobs;
}

// "1-3,8"
std::string cpu_list(std::vector<int> cpus) {
    std::ranges::sort(cpus);
    std::vector<std::string> ranges;
    for (auto first = cpus.begin(); first != cpus.end();) {
        auto last = std::adjacent_find(first, cpus.end(), [](int cpu, int next) { return next != cpu + 1; });
        last = last == cpus.end() ? last - 1 : last;
        ranges.push_back(first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last));
        first = last + 1;
    }
    return fmt::format("{}", fmt::join(ranges, ","));
}

Finding advice_finding(const Readings& readings) {
    const Topology topology = proven_topology(readings);
    const Layout layout = lay_out(topology);
    std::vector<std::vector<int>> cores = home_cores(topology);
    std::ranges::stable_sort(cores, {},
                             [&](const std::vector<int>& core) { return interrupt_load(topology, core); });
    std::vector<int> cpus;
    for (const std::vector<int>& core : cores) {
        if (cpus.size() < fewest_worker_cpus || interrupt_load(topology, core) == InterruptLoad::little) {
            cpus.push_back(core.front());
        }
    }
    const std::string command =
        layout.remote
            ? fmt::format("numactl --membind={} taskset -c {} ./your-program", layout.node, cpu_list(cpus))
            : fmt::format("taskset -c {} ./your-program", cpu_list(cpus));
    const std::optional<Effect> unpinned = unpinned_effect(readings);
    if (!unpinned) {
        return kinds::advice.not_measured(topology.cpus.size() == 1
                                              ? "With one CPU there is no choice of where to run."
                                              : readings.why_missing("pinning"));
    }
    const std::string single =
        unpinned->influence == Influence::raised
            ? fmt::format("pinning the submitting thread to one CPU, such as {}, saves {}", layout.home,
                          show_percent(1 - 1 / unpinned->ratio.value))
        : unpinned->influence == Influence::lowered ? "pinning to a single CPU is slower"
                                                    : "pinning to a single CPU showed no gain";
    return kinds::advice.finding(
        {.summary =
             fmt::format("Run on one CPU of each core{}, and keep those CPUs free: `{}`. {}.",
                         topology.device_node == layout.node && layout.remote ? " near the device" : "",
                         command, capitalised(single)),
         .remedy = command,
         .key = true,
         .details = {{"command", command}}});
}

Findings judge(const Readings& readings) {
    if (readings.topology().cpus.empty()) {
        return {kinds::neighbours.not_measured("hwloc found none of the allowed CPUs.")};
    }
    Findings findings = condition_findings(readings);
    findings.push_back(sharing_finding(readings));
    append(findings, scaling_findings(readings));
    findings.push_back(advice_finding(readings));
    return findings;
}

const Registration<Suite> registration{
    {.name = "smt",
     .question = "What do busy neighbours do to timings, and where should threads run?",
     .position = 80,
     .plan = plan,
     .judge = judge,
     .answer = neighbour_answer,
     .findings = kinds::all,
     .exemptions = {{"contention/*", "It runs no driver code, and times the host's CPUs against each other."},
                    {"neighbours/same_cpu_*/mean",
                     "The planted neighbour takes whole time slices from a few samples, by chance."}}}};

}  // namespace
}  // namespace tickproof::suites::smt
