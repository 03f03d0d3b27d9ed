#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "smt.hpp"

namespace tickproof::suites::smt {
namespace {

// Teams are named "1x8" for one thread on each of eight cores, and "2x8" for two.
std::string team_name(std::size_t a_core, std::size_t cores) {
    return fmt::format("{}x{}", a_core, cores);
}

using Teams = std::map<std::string, std::vector<int>>;

Teams teams_of(std::vector<std::vector<int>> cores, std::size_t a_core) {
    std::erase_if(cores, [&](const std::vector<int>& core) { return core.size() < a_core; });
    Teams teams;
    std::vector<int> team;
    for (std::size_t count = 1; count <= cores.size(); ++count) {
        team.insert(team.end(), cores[count - 1].begin(),
                    cores[count - 1].begin() + static_cast<std::ptrdiff_t>(a_core));
        if (std::has_single_bit(count) || count == cores.size()) {
            teams[team_name(a_core, count)] = team;
        }
    }
    return teams;
}

Job throughput_job(std::string name, const Planning& planning, const Topology& topology, const Teams& teams) {
    return {.name = std::move(name),
            .workload =
                workload::Throughput{topology.cache_bytes, 6 * millisecond * planning.profile.effort, teams},
            .processes = planning.profile.processes / 2};
}

Jobs numa_jobs(const Planning& planning, const Topology& topology, const Layout& layout) {
    if (!layout.remote) {
        return {};
    }
    Jobs jobs;
    for (const auto& [name, node] :
         {std::pair("numa/local", layout.node), std::pair("numa/remote", layout.remote->node)}) {
        Job& job = jobs.emplace_back(throughput_job(name, planning, topology, {{"1x1", {layout.home}}}));
        job.block = "numa";
        job.placement.memory_node = node;
    }
    if (topology.device_node != layout.node) {
        return jobs;
    }
    for (const std::string command : {"write", "read"}) {
        for (const auto& [name, cpu] : {std::pair("near", Cpu{.id = layout.home, .node = layout.node}),
                                        std::pair("far", *layout.remote)}) {
            // Large enough that the host buffer is always fresh pages, which the binding then places.
            jobs.push_back({.name = fmt::format("{}/{}", command, name),
                            .workload = workload::Transfer{named<workload::TransferCommand>(command).value()},
                            .timing = {.variants = {{64 * mebibyte}},
                                       .warmup_blocks = 1,
                                       .blocks = 3 * planning.profile.effort},
                            .block = command,
                            .placement = {.cpu = cpu.id, .memory_node = cpu.node},
                            .processes = planning.profile.processes / 2});
        }
    }
    return jobs;
}

// Steps or bytes for each nanosecond.
double rate_of(const Reading& reading, const std::string& team, Work work) {
    const std::vector<double> done = reading.series(fmt::format("{}/{}", team, name_of(work)));
    return done.size() == 2 ? done[0] / done[1] : NAN;
}

// The numbers of cores in the trial's teams of this kind, ascending.
std::vector<std::size_t> team_sizes(const Reading& reading, std::size_t a_core) {
    std::vector<std::size_t> sizes;
    for (const auto& [team, cpus] : reading.job->workload.as<workload::Throughput>().teams) {
        if (team == team_name(a_core, cpus.size() / a_core)) {
            sizes.push_back(cpus.size() / a_core);
        }
    }
    std::ranges::sort(sizes);
    return sizes;
}

std::optional<Effect> gain_over(const std::vector<Reading>& trials, const std::string& team,
                                const std::string& base, Work work) {
    std::vector<double> ratios(trials.size());
    std::ranges::transform(trials, ratios.begin(), [&](const Reading& reading) {
        return rate_of(reading, team, work) / rate_of(reading, base, work);
    });
    return judge_effect(ratios, effect_tolerance);
}

Panel scaling_panel(const std::vector<Reading>& trials, Work work) {
    Panel panel{.y = {fmt::format("Speed-up of {}-bound work", name_of(work)), "×"}};
    for (const std::size_t a_core : {1, 2}) {
        Series series{.name = a_core == 1 ? "one thread a core" : "two threads a core"};
        for (const std::size_t cores : team_sizes(trials.front(), a_core)) {
            if (const std::optional<Effect> gain = gain_over(trials, team_name(a_core, cores), "1x1", work)) {
                add_point(series, static_cast<double>(a_core * cores), gain->ratio);
            }
        }
        if (!series.x.empty()) {
            panel.series.push_back(std::move(series));
        }
    }
    return panel;
}

Finding cores_finding(const Readings& readings, Work work) {
    const FindingKind kind = kinds::scaling.named(std::string(name_of(work)));
    const std::vector<Reading> trials = readings.of("scaling");
    const std::vector<std::size_t> sizes =
        trials.empty() ? std::vector<std::size_t>() : team_sizes(trials.front(), 1);
    const auto gain =
        sizes.size() > 1 ? gain_over(trials, team_name(1, sizes.back()), "1x1", work) : std::nullopt;
    if (!gain) {
        return kind.not_measured(trials.empty() ? readings.why_missing("scaling")
                                                : "The process may use only one core.");
    }
    Finding finding = kind.estimated(gain->ratio);
    constexpr double sure_within = 1.15;
    grade_within(finding, gain->ratio.value / sure_within, gain->ratio.value * sure_within, "");
    finding.summary = fmt::format("{} cores do {} the {}-bound work of one.", sizes.back(),
                                  show_ratio(gain->ratio), name_of(work));
    return finding;
}

Finding threads_finding(const Readings& readings, Work work) {
    const FindingKind kind = kinds::second_thread.named(std::string(name_of(work)));
    const std::vector<Reading> trials = readings.of("scaling/siblings");
    const std::vector<std::size_t> sizes =
        trials.empty() ? std::vector<std::size_t>() : team_sizes(trials.front(), 2);
    const auto gain = sizes.empty()
                          ? std::nullopt
                          : gain_over(trials, team_name(2, sizes.back()), team_name(1, sizes.back()), work);
    if (!gain) {
        return kind.not_measured(lay_out(proven_topology(readings)).sibling
                                     ? readings.why_missing("scaling/siblings")
                                     : "No two of the allowed CPUs are shown to share a core.");
    }
    Finding finding = effect_finding(kind, *gain);
    finding.summary = fmt::format("A second thread on each of {} gives {} the {}-bound throughput.",
                                  show_count(static_cast<std::int64_t>(sizes.back()), "core"),
                                  show_ratio(gain->ratio), name_of(work));
    if (gain->influence == Influence::raised) {
        finding.verdict = Grade::trusted;  // more throughput is good news
    }
    finding.remedy = gain->influence == Influence::raised
                         ? "Use both threads for throughput, and one a core for timing."
                         : "Use one thread a core for this kind of work.";
    return finding;
}

Finding distance_finding(const Readings& readings, const std::string& block, const std::string& subject) {
    const bool memory = block == "numa";
    const auto time_of = [&](const Reading& reading) {
        return memory ? 1 / rate_of(reading, "1x1", Work::memory) : median(reading.values(Channel::host));
    };
    const FindingKind kind = memory ? kinds::remote_memory : kinds::far_transfer.named(block);
    const auto effect =
        judge_effect(ratios_by_process(readings.of(block + (memory ? "/remote" : "/far")),
                                       readings.of(block + (memory ? "/local" : "/near")), time_of),
                     effect_tolerance);
    if (!effect) {
        const Layout layout = lay_out(readings.topology());
        return kind.not_measured(!layout.remote ? "The allowed CPUs and memory are all in one NUMA node."
                                 : !memory && readings.topology().device_node != layout.node
                                     ? "The device has no NUMA node among the allowed CPUs."
                                     : readings.why_missing(block));
    }
    Finding finding = effect_finding(kind, *effect);
    finding.summary = fmt::format("{} takes {} as long.", subject, show_ratio(effect->ratio));
    finding.remedy = effect->shown() ? "Keep threads and their memory on one node; see smt/advice." : "";
    return finding;
}

}  // namespace

Jobs scaling_jobs(const Planning& planning, const Topology& topology) {
    std::vector<std::vector<int>> cores = home_cores(topology);
    Job single = throughput_job("scaling", planning, topology, teams_of(cores, 1));
    single.block = "scaling";
    Jobs jobs = numa_jobs(planning, topology, lay_out(topology));
    jobs.push_back(single);

    std::erase_if(cores, [](const std::vector<int>& core) { return core.size() < 2; });
    if (!cores.empty()) {
        Teams teams = teams_of(cores, 1);
        teams.merge(teams_of(cores, 2));
        jobs.emplace_back(throughput_job("scaling/siblings", planning, topology, teams)).block = "siblings";
    }
    return jobs;
}

Findings scaling_findings(const Readings& readings) {
    Findings findings{cores_finding(readings, Work::compute),
                      cores_finding(readings, Work::memory),
                      threads_finding(readings, Work::compute),
                      threads_finding(readings, Work::memory),
                      distance_finding(readings, "numa", "Reading another node's memory"),
                      distance_finding(readings, "write", "From the far NUMA node, a write to the device"),
                      distance_finding(readings, "read", "To the far NUMA node, a read from the device")};
    const bool siblings = findings[2].value.has_value();
    const std::vector<Reading> trials = readings.of(siblings ? "scaling/siblings" : "scaling");
    if (siblings || (findings[0].value && findings[1].value)) {
        const auto ratio = [&](std::size_t index) { return findings[index].value.value_or(NAN); };
        const auto& interval = findings[siblings ? 2 : 0].interval;
        const bool too_noisy = interval && interval->back() > 4 * interval->front();
        findings.front().figures = {
            {.name = "smt-scaling",
             .title =
                 too_noisy ? "The readings are too noisy to show how threads scale"
                 : siblings
                     ? fmt::format("A second thread a core multiplies compute throughput by {:.2f} "
                                   "and memory throughput by {:.2f}",
                                   ratio(2), ratio(3))
                     : fmt::format("All cores together compute {:.1f} times as fast as one, and read memory "
                                   "{:.1f} times as fast",
                                   ratio(0), ratio(1)),
             .caption = "Throughput over that of one thread, within one NUMA node. A line that flattens has "
                        "met something shared. Bands are 95% intervals.",
             .body = SeriesPlot{
                 .x = {"Threads"},
                 .panels = {scaling_panel(trials, Work::compute), scaling_panel(trials, Work::memory)}}}};
    }
    return findings;
}

}  // namespace tickproof::suites::smt
