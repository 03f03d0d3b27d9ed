#include "../../suites/smt/smt.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "judge/events/stamp_audit.hpp"
#include "stats/partner_search.hpp"
#include "stats/simulation.hpp"
#include "system/topology.hpp"

namespace tickproof::suites::smt {
namespace {

// A machine whose real cores may differ from those that its kernel shows.
struct SimulatedHost {
    Topology shown;
    Topology real = shown;
    bool virtual_machine = false;
    double sibling_effect = 1.3;
    double noise = 0.005;
    std::set<CpuPair> sweep_flukes;

    bool share_a_core(int one, int other) const {
        return one != other && std::ranges::find(real.cpus, one, &Cpu::id)->core ==
                                   std::ranges::find(real.cpus, other, &Cpu::id)->core;
    }
};

void simulate_contention(const SimulatedHost& host, const Job& job, Trial& trial) {
    const auto slowdown = [&](int victim, std::span<const int> aggressors) {
        const bool slow = std::ranges::any_of(aggressors, [&](int aggressor) {
            return host.share_a_core(victim, aggressor) ||
                   (job.round == 0 && host.sweep_flukes.contains({victim, aggressor}));
        });
        trial.series["victim"].push_back(victim);
        trial.series["aggressor"].push_back(aggressors.size() == 1 ? aggressors.front() : -1);
        trial.series["alone_ns"].push_back(1000);
        return static_cast<double>(trial.series["beside_ns"].emplace_back(slow ? 1900 : 1010)) / 1000;
    };
    if (!job.workload.lists.contains("pairs")) {
        search_partners(job.workload.lists.at("cpus"), shared_core_slowdown, slowdown);
        return;
    }
    const std::vector<int>& pairs = job.workload.lists.at("pairs");
    for (std::size_t at = 0; at < pairs.size(); ++at) {
        slowdown(pairs[at], {&pairs[at ^ 1U], 1});
    }
}

// A second thread adds a fifth, and another node's memory is half as fast.
void simulate_throughput(const Job& job, Trial& trial) {
    for (const auto& [team, cpus] : job.workload.lists) {
        const double rate = static_cast<double>(cpus.size()) * (team.front() == '2' ? 0.6 : 1) *
                            (job.name == "numa/remote" ? 0.5 : 1);
        trial.series[team + "/compute"] =
            trial.series[team + "/memory"] = {static_cast<std::int64_t>(1e6 * rate), 1000};
    }
}

// Host time feels a sibling; event time feels nothing.
void simulate_launches(const SimulatedHost& host, const Job& job, Trial& trial, Random& random) {
    const Placement& placement = job.placement;
    const bool sibling = placement.cpu && !placement.neighbours.empty() &&
                         host.share_a_core(*placement.cpu, placement.neighbours[0].cpu);
    const double factor = (sibling ? host.sibling_effect : 1) *
                          std::exp(host.noise * simulation::normal(random) + 0.1 * trial.process);
    for (int index = 0; index < 20; ++index) {
        const auto host_ns =
            static_cast<std::int64_t>(1e5 * factor * (1 + 0.01 * simulation::normal(random)));
        trial.samples.push_back({.variant = index % static_cast<int>(job.timing.variants.size()),
                                 .host_end_ns = host_ns,
                                 .stamps = Stamps{{1, 1, 1, 50'000}}});
    }
}

struct SmtOutcome {
    Jobs jobs;
    Findings findings;
    Answer answer;

    const Finding& operator[](const std::string& id) const {
        return *std::ranges::find(findings, id, &Finding::id);
    }
    const Job* job(const std::string& name) const {
        const auto found = std::ranges::find(jobs, name, &Job::name);
        return found == jobs.end() ? nullptr : &*found;
    }
    std::optional<int> neighbour(const std::string& name) const {
        return job(name) != nullptr ? std::optional(job(name)->placement.neighbours.at(0).cpu) : std::nullopt;
    }
    std::string advice() const { return std::get<std::string>((*this)["advice"].details.at("command")); }
};

SmtOutcome run_smt(const SimulatedHost& host, std::uint64_t seed = 1) {
    tickproof::Run run{.manifest = {.machine = {{"hypervisor", host.virtual_machine ? "present" : "none"}},
                                    .topology = host.shown}};
    const StampAudit audit{.suites = {{"smt", {.checked = 1}}}};
    Random random(seed);
    for (int round = 0; round < 4; ++round) {
        for (Job& job : find_suite("smt").plan({round, find_profile("quick"), Readings(run, "", audit)})) {
            job.round = round;
            for (int process = 0; process < job.processes; ++process) {
                Trial& trial = run.trials.emplace_back(
                    Trial{.job = static_cast<int>(run.manifest.jobs.size()), .process = process});
                if (job.workload.name == "contention") {
                    simulate_contention(host, job, trial);
                } else if (job.workload.name == "throughput") {
                    simulate_throughput(job, trial);
                } else {
                    simulate_launches(host, job, trial, random);
                }
            }
            run.manifest.jobs.push_back(job);
        }
    }
    const Readings readings(run, "", audit);
    const Findings findings = find_suite("smt").judge(readings);
    return {run.manifest.jobs, findings, find_suite("smt").answer(readings, findings)};
}

Detail influence(const char* word) {
    return std::string(word);
}

TEST(Smt, TwoThreadsACoreGiveBackAPlantedSiblingEffect) {
    const SmtOutcome outcome = run_smt({synthetic_topology("pack:1 core:4 pu:2")});
    EXPECT_EQ(outcome.job("siblings/alone")->placement.cpu, 2);
    EXPECT_EQ(outcome.neighbour("siblings/sibling_compute"), 3);
    EXPECT_EQ(outcome.neighbour("neighbours/same_cpu_memory"), 2);
    EXPECT_EQ(outcome.neighbour("neighbours/other_core_compute"), 4);
    EXPECT_EQ(outcome["other_socket_compute/host"].verdict, Grade::not_measured);

    const Finding& host = outcome["sibling_compute/host"];
    EXPECT_NEAR(host.value.value(), 1.3, 0.015);
    EXPECT_EQ(host.details.at("effect"), influence("raised"));
    EXPECT_EQ(outcome["sibling_compute/event"].details.at("effect"), influence("immune"));
    EXPECT_EQ(outcome["other_core_compute/host"].details.at("effect"), influence("immune"));
    EXPECT_NEAR(outcome["second_thread/compute"].value.value(), 1.2, 1e-3);
    EXPECT_EQ(outcome["neighbours"].verdict, Grade::limited);
    EXPECT_EQ(outcome["second_thread/compute"].verdict, Grade::trusted) << "a gain needs no care";
    EXPECT_EQ(outcome["advice"].verdict, Grade::trusted);
    EXPECT_TRUE(outcome.answer.reply.find("host time is ×1.") != std::string::npos &&
                outcome.answer.reply.ends_with("event time is unchanged."))
        << outcome.answer.reply;
    EXPECT_EQ(outcome.advice(), "taskset -c 2,4,6 ./your-program");
}

TEST(Smt, NeitherPinsNorAdvisesACoreThatTakesTheCardsInterrupts) {
    Topology topology = synthetic_topology("pack:1 core:6 pu:2");
    topology.interrupt_cpus = {3, 4};
    const SmtOutcome outcome = run_smt({topology});
    EXPECT_EQ(outcome.job("pinning/alone")->placement.cpu, 6);
    EXPECT_EQ(outcome.advice(), "taskset -c 6,8,10 ./your-program");

    topology = synthetic_topology("pack:1 core:2 pu:1");
    topology.interrupt_cpus = {1};
    EXPECT_EQ(run_smt({topology}).job("pinning/alone")->placement.cpu, 0);
}

TEST(Smt, FourThreadsACoreUseTwoOfThem) {
    const SmtOutcome outcome = run_smt({synthetic_topology("pack:1 core:2 pu:4")});
    EXPECT_EQ(outcome.neighbour("siblings/sibling_memory"), 5);
    EXPECT_EQ(outcome.job("scaling/siblings")->workload.lists.at("2x2"), (std::vector{0, 1, 4, 5}));
    EXPECT_EQ(outcome.job("scaling")->workload.lists.at("1x2"), (std::vector{0, 4}));
}

TEST(Smt, TwoSocketsCentreOnTheDevicesNode) {
    Topology topology = synthetic_topology("pack:2 [numa] core:4 pu:2");
    topology.device_node = 1;
    const SmtOutcome outcome = run_smt({topology});
    EXPECT_EQ(outcome.job("neighbours/alone")->placement.cpu, 8);
    EXPECT_EQ(outcome.neighbour("neighbours/other_socket_memory"), 0);
    EXPECT_EQ(outcome.job("numa/remote")->placement.memory_node, 0);
    EXPECT_EQ(outcome.job("write/near")->placement.memory_node, 1);
    EXPECT_EQ(outcome.job("read/far")->placement.cpu, 0);
    EXPECT_NEAR(outcome["remote_memory"].value.value(), 2, 1e-3);
    EXPECT_TRUE(outcome["far_write"].value);
    EXPECT_EQ(outcome.advice(), "numactl --membind=1 taskset -c 8,10,12,14 ./your-program");
}

TEST(Smt, ANodeWhoseMemoryMayNotBeUsedIsNeitherHomeNorRemote) {
    Topology topology = synthetic_topology("pack:2 [numa] core:2 pu:1");
    topology.cpus[0].node = topology.cpus[1].node = -1;
    const SmtOutcome outcome = run_smt({topology});
    EXPECT_FALSE(outcome["remote_memory"].value);
    EXPECT_EQ(outcome.advice(), "taskset -c 2-3 ./your-program");
}

TEST(Smt, AHybridCpuKeepsToItsFastCores) {
    Topology topology = synthetic_topology("pack:1 core:6 pu:2", {0, 1, 2, 3, 4, 6, 8, 10});
    for (Cpu& cpu : topology.cpus) {
        cpu.kind = cpu.id < 4 ? 1 : 0;
    }
    const SmtOutcome outcome = run_smt({topology});
    EXPECT_EQ(outcome.neighbour("neighbours/other_core_compute"), 0);
    EXPECT_EQ(outcome.job("scaling")->workload.lists.size(), 2);
    EXPECT_EQ(outcome.advice(), "taskset -c 0,2 ./your-program");
}

TEST(Smt, ARestrictedCpusetIsNeverLeft) {
    const std::vector allowed{2, 4, 6};
    const SmtOutcome outcome = run_smt({synthetic_topology("pack:2 core:4 pu:2", allowed)});
    for (const Job& job : outcome.jobs) {
        std::vector<int> used{job.placement.cpu.value_or(2)};
        std::ranges::transform(job.placement.neighbours, std::back_inserter(used), &Neighbour::cpu);
        for (const auto& [name, cpus] : job.workload.lists) {
            used.insert(used.end(), cpus.begin(), cpus.end());
        }
        EXPECT_TRUE(std::ranges::all_of(used, [&](int cpu) { return std::ranges::count(allowed, cpu) == 1; }))
            << job.name;
    }
    EXPECT_EQ(outcome["sibling_compute/host"].verdict, Grade::not_measured);
}

TEST(Smt, OneCpuOffersOnlyANeighbourOnIt) {
    const SmtOutcome outcome = run_smt({synthetic_topology("pack:1 core:1 pu:1")});
    EXPECT_EQ(outcome.neighbour("neighbours/same_cpu_compute"), 0);
    for (const char* id :
         {"other_core_compute/host", "unpinned/host", "shared_cores", "scaling/compute", "advice"}) {
        EXPECT_EQ(outcome[id].verdict, Grade::not_measured) << id;
    }
}

TEST(Smt, SiblingsThatAVirtualMachineHidesAreFoundAndUsed) {
    const SmtOutcome outcome =
        run_smt({synthetic_topology("pack:1 core:8 pu:1"), synthetic_topology("pack:1 core:4 pu:2"), true});
    EXPECT_EQ(outcome["shared_cores"].details.at("hidden"), Detail(4.0));
    EXPECT_NEAR(outcome["sibling_compute/host"].value.value(), 1.3, 0.015);
    EXPECT_EQ(outcome["other_core_compute/host"].details.at("effect"), influence("immune"))
        << "the other core is no hidden sibling";
    EXPECT_EQ(outcome.advice(), "taskset -c 2,4,6 ./your-program");
}

TEST(Smt, NeitherAClaimNorOneSweepMakesVcpusSiblings) {
    const SmtOutcome outcome = run_smt({.shown = synthetic_topology("pack:1 core:2 pu:2"),
                                        .real = synthetic_topology("pack:1 core:4 pu:1"),
                                        .virtual_machine = true,
                                        .sweep_flukes = {{0, 3}}});
    EXPECT_EQ(outcome["shared_cores"].value, 0);
    EXPECT_NEAR(outcome["scaling/compute"].value.value(), 4, 1e-3) << "all four are cores after all";
    EXPECT_EQ(outcome["shared_cores"].details.at("unconfirmed"), Detail(3.0));
    EXPECT_EQ(outcome["sibling_compute/host"].verdict, Grade::not_measured);
}

TEST(Smt, TheSearchAmong256CpusTakesFewTries) {
    const Topology real = synthetic_topology("pack:2 core:64 pu:2");
    SimulatedHost host{synthetic_topology("pack:1 core:256 pu:1"), real, true};
    Trial sweep;
    simulate_contention(host, sweep_jobs(host.shown).at(0), sweep);
    EXPECT_LE(sweep.series.at("victim").size(), 128 * 10);
    EXPECT_EQ(run_smt(host)["shared_cores"].value, 128);
}

TEST(Smt, AloneAgainstAloneSeldomShowsAnEffect) {
    int shown = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        const Detail effect =
            run_smt({.shown = synthetic_topology("pack:1 core:2 pu:1"), .noise = 0.15}, seed)["control/host"]
                .details.at("effect");
        shown += effect == influence("raised") || effect == influence("lowered") ? 1 : 0;
    }
    EXPECT_LE(shown, 10);
}

}  // namespace
}  // namespace tickproof::suites::smt
