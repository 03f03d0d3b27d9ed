#include "runs/judge/load_findings.hpp"

#include <gtest/gtest.h>

#include "model/finding.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

// Ten seconds on four CPUs, of which the worker keeps one busy; `loaded` trials of the hundred are changed.
Run run_with_load(int loaded, double foreign_cpus, double stolen_cpus, int gpu_processes) {
    constexpr std::int64_t wall_ns = 100 * millisecond;
    Run run{.manifest = {.jobs = {{}}}};
    for (int index = 0; index < 100; ++index) {
        const auto part = [&](double cpus) {
            return index < loaded ? static_cast<std::int64_t>(cpus * wall_ns) : 0;
        };
        run.trials.push_back(
            {.load = Load{4, wall_ns, 3 * wall_ns - part(foreign_cpus + stolen_cpus), part(stolen_cpus),
                          wall_ns, 1, index < loaded ? gpu_processes : 0}});
    }
    return run;
}

TEST(LoadFindings, NamesEachKindOfLoad) {
    EXPECT_EQ(why_busy(run_with_load(100, 1, 0, 0)), "other programs loaded the CPUs for 100% of the run");
    EXPECT_EQ(why_busy(run_with_load(50, 0, 0.3, 0)), "the hypervisor took CPU time for 50% of the run");
    EXPECT_EQ(why_busy(run_with_load(30, 0, 0, 1)), "other processes were on the GPU for 30% of the run");
    const Finding busy = judge_load(run_with_load(100, 1, 0, 0)).at(0);
    EXPECT_EQ(busy.verdict, Grade::limited);
    EXPECT_FALSE(busy.fault);
}

TEST(LoadFindings, DaemonsShortBurstsAndOurOwnNeighboursAreNotBusy) {
    EXPECT_EQ(why_busy(run_with_load(100, 0.2, 0.02, 0)), "");
    EXPECT_EQ(why_busy(run_with_load(10, 3, 0, 0)), "");
    tickproof::Run planted = run_with_load(100, 1, 0, 0);
    planted.manifest.jobs[0].placement.neighbours = {{}};
    EXPECT_EQ(why_busy(planted), "");
}

TEST(LoadFindings, AQuietHourOfAgeingDoesNotHideTheLoadOnTheRest) {
    tickproof::Run run = run_with_load(100, 1, 0, 0);
    run.manifest.jobs.push_back({.timing = {.variants = {{.idle_ns = second}}}});
    run.trials.push_back(
        {.job = 1, .load = Load{.cpus = 4, .wall_ns = 3600 * second, .idle_ns = 4 * 3600 * second}});
    EXPECT_EQ(why_busy(run), "other programs loaded the CPUs for 100% of the run");
}

TEST(LoadFindings, LoadDuringAgeingAloneTouchesOnlyTheSuiteThatAges) {
    tickproof::Run run = run_with_load(0, 0, 0, 0);
    run.manifest.jobs.push_back({.timing = {.variants = {{.idle_ns = second}}}, .suite = "timers"});
    run.trials.push_back({.job = 1, .load = Load{.cpus = 4, .wall_ns = 240 * second, .idle_ns = 0}});
    EXPECT_EQ(why_busy(run), "other programs loaded the CPUs for 100% of the time that a context aged");
    const Disturbances found = load_disturbances(run);
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(found[0].suite, "timers");

    run.trials.back().load->idle_ns = 4 * 240 * second;
    EXPECT_EQ(why_busy(run), "");
    EXPECT_TRUE(load_disturbances(run).empty());
}

TEST(LoadFindings, AQuotaThatHoldsTheWorkBackIsLoadThoughTheCpusAreIdle) {
    tickproof::Run run = run_with_load(0, 0, 0, 0);
    EXPECT_TRUE(load_disturbances(run).empty());
    for (Trial& trial : run.trials) {
        trial.load->throttled_ns = 40 * millisecond;
    }
    EXPECT_EQ(why_busy(run), "a cgroup's CPU quota held tickproof back for 100% of the run");
    EXPECT_EQ(load_disturbances(run).at(0).kind, DisturbanceKind::cpu_quota);
}

TEST(LoadFindings, ARunWithoutARecordIsNotCalledQuiet) {
    EXPECT_EQ(judge_load({.manifest = {.jobs = {{}}}, .trials = {{}}}).at(0).verdict, Grade::not_measured);
}

Run run_beside_gpu_client(double share, bool partly_seen) {
    Run run = run_with_load(100, 0, 0, share > 0 ? 1 : 0);
    run.manifest.device.kind = DeviceKind::gpu;
    for (Trial& trial : run.trials) {
        trial.load->other_gpu_share = share;
        trial.load->gpu_partly_seen = partly_seen;
    }
    return run;
}

Finding gpu_processes_of(const Run& run) {
    const Findings findings = judge_load(run);
    return *find_finding(findings, "gpu_processes");
}

TEST(LoadFindings, AGpuIsSharedByEngineTimeWhereThatIsKnown) {
    tickproof::Run desktop = run_beside_gpu_client(0.003, false);
    for (std::size_t index = 0; index < desktop.trials.size(); index += 5) {
        desktop.trials[index].load->other_gpu_share = 0.04;
    }
    EXPECT_EQ(why_busy(desktop), "");
    EXPECT_EQ(gpu_processes_of(desktop).verdict, Grade::trusted);
    EXPECT_TRUE(load_disturbances(desktop).empty());

    const tickproof::Run shared = run_beside_gpu_client(0.4, false);
    EXPECT_EQ(why_busy(shared), "other processes were on the GPU for 100% of the run");
    EXPECT_EQ(load_disturbances(shared).at(0).kind, DisturbanceKind::shared_gpu);
}

TEST(LoadFindings, HiddenGpuProcessesAreNotZeroButThoseSeenStillCount) {
    const tickproof::Run blind = run_beside_gpu_client(0, true);
    EXPECT_EQ(gpu_processes_of(blind).verdict, Grade::not_measured);
    EXPECT_EQ(judge_load(blind).at(0).summary.find("The machine was quiet"), std::string::npos);
    EXPECT_EQ(gpu_processes_of(run_beside_gpu_client(0.4, true)).verdict, Grade::limited);
    EXPECT_EQ(gpu_processes_of(run_beside_gpu_client(0, false)).verdict, Grade::trusted);
}

}  // namespace
}  // namespace tickproof
