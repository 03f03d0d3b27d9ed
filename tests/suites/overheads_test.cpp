#include <gtest/gtest.h>

#include <cmath>

#include "support/simulated_run.hpp"

namespace tickproof::simulation::overheads {
namespace {

// A driver whose costs are known. It takes launches one at a time, whichever thread makes them.
struct Driver {
    std::int64_t launch_ns = 15'000;
    std::int64_t queued_launch_ns = 4'000;
    std::int64_t cold_build_ns = 65 * millisecond;
    std::int64_t cached_build_ns = 6 * millisecond;
    std::int64_t waiting_cpu_ns = 40 * microsecond;  // in each wait of 4 ms
};

void time_samples(const Driver& driver, const Job& job, Trial& trial) {
    const std::int64_t bytes_per_ns =
        job.workload.as<workload::Transfer>().memory == workload::HostMemory::pinned ? 50 : 10;
    const std::int64_t in_turn = job.timing.mode == Mode::batched ? 2 : 1;
    for (Sample& sample : trial.samples) {
        const Variant& variant = job.timing.variants[sample.variant];
        sample.host_begin_ns = sample.batch * second;
        sample.host_enqueued_ns = sample.host_begin_ns + 500;
        sample.host_end_ns = sample.host_begin_ns + driver.launch_ns + (variant.profiling ? 8'000 : 0) +
                             in_turn * variant.size / bytes_per_ns + trial.process;
        sample.stamps.reset();
    }
}

void record_series(const Driver& driver, const Job& job, Trial& trial) {
    auto& series = trial.series;
    if (job.name == "calls") {
        series["clGetDeviceInfo_burst_ns"] = {50 * job.workload.as<workload::CheapCalls>().calls};
        return;
    }
    if (job.name == "user_events") {
        return;
    }
    series["build_ns"] = {job.name == "build/cold" ? driver.cold_build_ns : driver.cached_build_ns};
    series["warm_up_build_ns"] = {second};
    series["buffer_first_use_ns"] = {300'000};
    for (const std::string object : {"context", "queue", "program", "kernel", "buffer"}) {
        series[object + "_create_ns"] = {2'000, second, 2'000};
        series[object + "_release_ns"] = {1'000};
    }
    for (const int threads : {1, 2, 4}) {
        series[fmt::format("threads_{}_ns", threads)] = {
            threads * job.workload.as<workload::LaunchThreads>().launches * driver.queued_launch_ns};
    }
    for (const std::string way : {"events", "finish", "read"}) {
        series[way + "_wall_ns"] = {4 * millisecond};
        series[way + "_cpu_ns"] = {driver.waiting_cpu_ns};
    }
}

tickproof::Run run_on(const Driver& driver) {
    tickproof::Run run = simulate_run({"overheads"});
    for (Trial& trial : run.trials) {
        const Job& job = run.manifest.jobs[trial.job];
        if (job.name != "pace") {
            time_samples(driver, job, trial);
            record_series(driver, job, trial);
        }
    }
    return run;
}

std::map<std::string, Finding> judged(const tickproof::Run& run) {
    std::map<std::string, Finding> by_id;
    for (const Finding& finding : find_suite("overheads").judge(Readings(run, "overheads", StampAudit{}))) {
        EXPECT_TRUE(by_id.emplace(finding.id, finding).second) << finding.id;
    }
    return by_id;
}

Jobs planned_for(const Device& device) {
    const tickproof::Run run{{.device = device}};
    return find_suite("overheads").plan({1, find_profile("quick"), Readings(run, "overheads", StampAudit{})});
}

TEST(Overheads, RecoverThePlantedCosts) {
    const auto findings = judged(run_on({}));
    const double bytes = 8 * mebibyte;
    const std::map<std::string, double> planted{
        {"launch", 15'000},
        {"launch/profiling", 23'000},
        {"launch/call", 500},
        {"launch/rate/1", 250'000},
        {"launch/rate/4", 250'000},
        {"build/cold", 65e6},
        {"build/cached", 6e6},
        {"context/create", 2'000},
        {"buffer/release", 1'000},
        {"waiting/finish", 0.01},
        {"transfer/read/mapped/latency", 15'000},
        {"transfer/write/pageable/rate", bytes / (15'000 + bytes / 10)},
        {"transfer/read/pinned/rate", bytes / (15'000 + bytes / 50)},
        {"transfer/duplex/in_turn", 2 * bytes / (15'000 + bytes / 25)},
        {"transfer/duplex/together", 2 * bytes / (15'000 + bytes / 50)}};
    for (const auto& [id, value] : planted) {
        EXPECT_NEAR(findings.at(id).value.value(), value, 0.001 * value) << id;
    }
    for (const auto& [id, finding] : findings) {
        const bool needs_events = id == "launch/queue" || id == "launch/execution" || id == "launch/wake_up";
        EXPECT_EQ(finding.verdict, needs_events ? Grade::not_measured : Grade::trusted) << id;
        EXPECT_EQ(finding.interval.has_value(), !needs_events) << id;
    }
}

TEST(Overheads, ASlowSpellThatSparesOneVisitMovesOnlyTheTail) {
    tickproof::Run run = run_on({});
    for (Trial& trial : run.trials) {
        const std::string& name = run.manifest.jobs[trial.job].name;
        for (Sample& sample : trial.samples) {
            sample.host_end_ns += name.starts_with("launch#") && name != "launch#3" ? 15'000 : 0;
        }
    }
    const auto findings = judged(run);
    EXPECT_NEAR(findings.at("launch").value.value(), 15'000, 20);
    EXPECT_EQ(findings.at("launch").per_process.size(), 6U);
    EXPECT_NEAR(findings.at("launch/tail").value.value(), 30'000, 20);
}

TEST(Overheads, ASpinningWaitAndAUselessCacheAreLimits) {
    const auto findings =
        judged(run_on({.cached_build_ns = 60 * millisecond, .waiting_cpu_ns = 4 * millisecond}));
    for (const std::string id : {"waiting/events", "build/cached"}) {
        EXPECT_EQ(findings.at(id).verdict, Grade::limited) << id;
        EXPECT_FALSE(findings.at(id).remedy.empty()) << id;
    }
}

TEST(Overheads, AbsentTrialsKeepTheIdsAndInventNoValue) {
    const tickproof::Run whole = run_on({});
    const std::size_t ids = judged(whole).size();  // one cheap call, or one finding for their absence
    Random random(1);
    for (const double share : {0.0, 0.01, 0.02, 0.05, 0.1, 0.3}) {
        tickproof::Run part{whole.manifest};
        std::ranges::copy_if(whole.trials, std::back_inserter(part.trials),
                             [&](const Trial&) { return uniform(random) < share; });
        const auto findings = judged(part);
        EXPECT_EQ(findings.size(), ids);
        for (const auto& [id, finding] : findings) {
            EXPECT_EQ(finding.verdict == Grade::not_measured, !finding.value) << id;
            EXPECT_TRUE(finding.verdict != Grade::trusted || finding.interval) << id;
            EXPECT_TRUE(!finding.value || (share > 0 && std::isfinite(*finding.value))) << id;
        }
    }
}

TEST(Overheads, TheQuickPlanIsSmallAndFitsASmallDevice) {
    std::size_t samples = 0;
    for (const Job& job : planned_for({.memory_bytes = 80 * gibibyte, .max_buffer_bytes = 20 * gibibyte})) {
        samples += job.processes * job.timing.most_samples();
    }
    EXPECT_LT(samples, 18'000U);
    for (const Job& job : planned_for({.memory_bytes = 16 * mebibyte, .max_buffer_bytes = 4 * mebibyte})) {
        EXPECT_LE(job.timing.variants.back().size, mebibyte) << job.name;
    }
}

TEST(Overheads, OnlyAGpuIsGivenNewSourceInTheUsersOwnCache) {
    for (const DeviceKind kind : {DeviceKind::gpu, DeviceKind::cpu}) {
        const Jobs jobs = planned_for({.kind = kind});
        const Job& cold = jobs.at(std::ranges::find(jobs, "build/cold", &Job::name) - jobs.begin());
        EXPECT_EQ(cold.workload.as<workload::Builds>().unseen, kind == DeviceKind::gpu);
        EXPECT_EQ(cold.own_process && cold.cold_caches, kind == DeviceKind::cpu);
    }
}

}  // namespace
}  // namespace tickproof::simulation::overheads
