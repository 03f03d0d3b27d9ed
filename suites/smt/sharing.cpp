#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "smt.hpp"

namespace tickproof::suites::smt {
namespace {

// Every pair of this many CPUs takes under half a second; more are searched by halving.
constexpr std::size_t most_cpus_for_all_pairs = 32;

struct PairRecord {
    int tries = 0;  // in the confirmation, in both directions
    int held = 0;
    int processes = 0;
    int processes_held = 0;  // in which most tries held, in each direction

    bool confirmed() const { return processes >= 2 && 4 * processes_held >= 3 * processes; }
};

struct Try {
    int victim = 0;
    int aggressor = 0;
    double slowdown = 0;

    CpuPair pair() const { return std::minmax(victim, aggressor); }
};

std::vector<Try> tries_of(const Reading& reading) {
    const std::vector<double> victims = reading.series("victim");
    const std::vector<double> aggressors = reading.series("aggressor");
    const std::vector<double> alone = reading.series("alone_ns");
    const std::vector<double> beside = reading.series("beside_ns");
    std::vector<Try> tries;
    for (std::size_t at = 0; at < std::min({victims.size(), aggressors.size(), alone.size(), beside.size()});
         ++at) {
        if (aggressors[at] >= 0) {
            tries.push_back(
                {static_cast<int>(victims[at]), static_cast<int>(aggressors[at]), beside[at] / alone[at]});
        }
    }
    return tries;
}

std::vector<int> cpu_ids(const Topology& topology) {
    std::vector<int> ids(topology.cpus.size());
    std::ranges::transform(topology.cpus, ids.begin(), &Cpu::id);
    return ids;
}

// Each thread with the first of its core.
std::set<CpuPair> claimed_pairs(const Topology& topology) {
    std::map<int, int> first_of_core;
    std::set<CpuPair> pairs;
    for (const Cpu& cpu : topology.cpus) {
        if (const auto [first, added] = first_of_core.emplace(cpu.core, cpu.id); !added) {
            pairs.emplace(first->second, cpu.id);
        }
    }
    return pairs;
}

std::set<CpuPair> suspected_pairs(const Readings& readings) {
    std::map<CpuPair, double> worst;
    for (const Reading& reading : readings.of("contention/sweep")) {
        for (const Try& attempt : tries_of(reading)) {
            worst[attempt.pair()] = std::max(worst[attempt.pair()], attempt.slowdown);
        }
    }
    std::set<CpuPair> suspects = claimed_pairs(readings.topology());
    std::vector<std::pair<CpuPair, double>> worst_first(worst.begin(), worst.end());
    std::ranges::sort(worst_first, std::greater(), &std::pair<CpuPair, double>::second);
    for (const auto& [pair, slowdown] : worst_first) {
        // A machine on which everything slows everything would otherwise be tried for ever.
        if (slowdown >= shared_core_slowdown && suspects.size() < 2 * readings.topology().cpus.size()) {
            suspects.insert(pair);
        }
    }
    return suspects;
}

std::map<CpuPair, PairRecord> pair_records(const Readings& readings) {
    std::map<CpuPair, PairRecord> records;
    for (const Reading& reading : readings.of("contention/confirm")) {
        std::map<CpuPair, std::array<int, 2>> leads;  // tries that held less those that did not, each way
        for (const Try& attempt : tries_of(reading)) {
            const bool held = attempt.slowdown >= shared_core_slowdown;
            ++records[attempt.pair()].tries;
            records[attempt.pair()].held += held ? 1 : 0;
            leads[attempt.pair()].at(attempt.victim < attempt.aggressor ? 0 : 1) += held ? 1 : -1;
        }
        for (const auto& [pair, lead] : leads) {
            ++records[pair].processes;
            records[pair].processes_held += lead[0] > 0 && lead[1] > 0 ? 1 : 0;
        }
    }
    return records;
}

// On bare metal the kernel knows the cores. In a virtual machine these pairs stand for them.
Topology with_cores_of(const Readings& readings, const std::set<CpuPair>& pairs) {
    Topology topology = readings.topology();
    const auto hypervisor = readings.machine().find("hypervisor");
    if (hypervisor != readings.machine().end() && hypervisor->second == "none") {
        return topology;
    }
    std::map<int, int> core_of;
    for (const Cpu& cpu : topology.cpus) {
        core_of[cpu.id] = cpu.id;
    }
    for (const auto& [first, other] : pairs) {
        core_of[other] = core_of[first];
    }
    for (Cpu& cpu : topology.cpus) {
        cpu.core = core_of[cpu.id];
    }
    return topology;
}

Figure matrix_figure(const Readings& readings, const std::string& title) {
    std::map<std::pair<int, int>, std::vector<double>> slowdowns;
    for (const Reading& reading : readings.starting("contention/")) {
        for (const Try& attempt : tries_of(reading)) {
            slowdowns[{attempt.victim, attempt.aggressor}].push_back(attempt.slowdown);
        }
    }
    HeatMap map{.x = {"Busy CPU"}, .y = {"Timed CPU"}, .value = {"Slowdown", "×"}};
    for (const int victim : cpu_ids(readings.topology())) {
        map.rows.push_back(std::to_string(victim));
        std::vector<double>& row = map.cells.emplace_back();
        for (const int aggressor : cpu_ids(readings.topology())) {
            const auto found = slowdowns.find({victim, aggressor});
            row.push_back(found == slowdowns.end() ? NAN : median(found->second));
        }
    }
    map.columns = map.rows;
    map.scale_covers = {1, 2};
    return {.name = "smt-contention",
            .title = title,
            .caption =
                "How much one busy CPU slows multiplications on another, as the median of all tries. Two "
                "threads of one core show as a pair of cells near 2, mirrored in the diagonal.",
            .body = map};
}

Figure pairs_table(const std::map<CpuPair, PairRecord>& records, const std::set<CpuPair>& claimed) {
    Table table{.columns = {"CPUs", "Siblings, by the kernel", "Tries that held",
                            "Processes in which it held", "Shares a core"}};
    for (const auto& [pair, record] : records) {
        table.rows.push_back({fmt::format("{} and {}", pair.first, pair.second),
                              claimed.contains(pair) ? "yes" : "no",
                              fmt::format("{} of {}", record.held, record.tries),
                              fmt::format("{} of {}", record.processes_held, record.processes),
                              record.confirmed() ? "confirmed" : "not confirmed"});
    }
    const auto confirmed =
        std::ranges::count_if(records, [](const auto& entry) { return entry.second.confirmed(); });
    return {.name = "smt-pairs",
            .title = fmt::format("Of {}, {} held when tried again",
                                 show_count(std::ssize(records), "suspected pair"), confirmed),
            .caption = "A pair is confirmed when it slows both ways in three quarters of the processes.",
            .body = table};
}

}  // namespace

Jobs sweep_jobs(const Topology& topology) {
    const std::vector<int> cpus = cpu_ids(topology);
    workload::Contention sweep{.cpus = cpus, .threshold_percent = std::lround(100 * shared_core_slowdown)};
    for (std::size_t first = 0; first < cpus.size() && cpus.size() <= most_cpus_for_all_pairs; ++first) {
        for (std::size_t other = first + 1; other < cpus.size(); ++other) {
            sweep.pairs.insert(sweep.pairs.end(), {cpus[first], cpus[other]});
        }
    }
    // Apart from the calibrations, which then share one worker and start the driver once.
    const Job job{.name = "contention/sweep",
                  .workload = sweep,
                  .processes = sweep.pairs.empty() ? 1 : 2,
                  .own_process = true};
    return cpus.size() > 1 ? Jobs{job} : Jobs{};
}

Jobs confirmation_jobs(const Readings& readings, const Profile& profile) {
    const std::set<CpuPair> suspects = suspected_pairs(readings);
    // Three tries each way on a small machine, and one on a large.
    const int repeats = suspects.size() <= most_cpus_for_all_pairs ? 3 : 1;
    workload::Contention confirm{.cpus = cpu_ids(readings.topology()), .repeats = repeats};
    for (const auto& [first, other] : suspects) {
        confirm.pairs.insert(confirm.pairs.end(), {first, other});
    }
    const Job job{.name = "contention/confirm", .workload = confirm, .processes = profile.processes};
    return suspects.empty() ? Jobs{} : Jobs{job};
}

Topology proven_topology(const Readings& readings) {
    std::set<CpuPair> confirmed;
    for (const auto& [pair, record] : pair_records(readings)) {
        if (record.confirmed()) {
            confirmed.insert(pair);
        }
    }
    return with_cores_of(readings, confirmed);
}

Topology suspected_topology(const Readings& readings) {
    return with_cores_of(readings, suspected_pairs(readings));
}

Finding sharing_finding(const Readings& readings) {
    if (readings.topology().cpus.size() < 2) {
        return kinds::shared_cores.not_measured("The process may use only one CPU.");
    }
    const std::map<CpuPair, PairRecord> records = pair_records(readings);
    if (readings.of("contention/sweep").empty() || (records.empty() && !suspected_pairs(readings).empty())) {
        return kinds::shared_cores.not_measured(readings.why_missing("contention"));
    }
    const std::set<CpuPair> claimed = claimed_pairs(readings.topology());
    std::int64_t confirmed = 0;
    std::int64_t hidden = 0;
    std::int64_t passing = 0;
    for (const auto& [pair, record] : records) {
        const auto core_of = [&](int id) {
            const auto cpu = std::ranges::find(readings.topology().cpus, id, &Cpu::id);
            return cpu == readings.topology().cpus.end() ? -id : cpu->core;
        };
        confirmed += record.confirmed() ? 1 : 0;
        hidden += record.confirmed() && core_of(pair.first) != core_of(pair.second) ? 1 : 0;
        passing += record.confirmed() ? 0 : 1;
    }
    const std::string cpus = show_count(std::ssize(readings.topology().cpus), "CPU");
    std::string answer =
        confirmed == 0 ? fmt::format("No two of the {} were shown to share a core", cpus)
                       : fmt::format("Contention confirms {} among the {}",
                                     show_count(confirmed, "pair of siblings", "pairs of siblings"), cpus);
    if (hidden > 0) {
        answer += fmt::format(", {} hidden from the kernel", hidden);
    }
    Finding finding = kinds::shared_cores.finding(
        {.verdict = hidden > 0 || passing > 0 ? Grade::limited : Grade::trusted,
         .value = static_cast<double>(confirmed),
         .summary = passing == 0 ? answer + "."
                                 : fmt::format("{}; {} did not hold when repeated.", answer,
                                               show_count(passing, "suspected pair")),
         .key = hidden > 0,
         .details = {{"hidden", static_cast<double>(hidden)}, {"unconfirmed", static_cast<double>(passing)}},
         .figures = {matrix_figure(readings, answer)}});
    if (finding.verdict == Grade::limited) {
        finding.remedy = hidden > 0 ? "Leave one CPU of each confirmed pair idle."
                                    : "Sharing that comes and goes suggests vCPUs that move between host "
                                      "threads; pin them on the host.";
    }
    if (!records.empty()) {
        finding.figures.push_back(pairs_table(records, claimed));
    }
    return finding;
}

}  // namespace tickproof::suites::smt
