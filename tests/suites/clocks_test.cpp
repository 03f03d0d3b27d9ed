#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "judge/events/stamp_audit.hpp"
#include "stats/random.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::clocks {
namespace {

using testing::HasSubstr;

// A clock whose truth the test knows.
struct SimulatedClock {
    double counts_per_ns = 1;
    std::int64_t tick = 1;
    std::int64_t cost_ns = 25;
    std::int64_t least_burst_step = 20;
    std::int64_t least_hand_over_step = 80;
    std::int64_t hand_overs = 2048;
    std::int64_t allowed_cpus = 2;
    double late_speed_up = 0;       // in the second half of the brackets
    std::int64_t preempted_ns = 0;  // lost in every fourth gap between brackets

    std::int64_t at(double ns) const {
        constexpr std::int64_t epoch = 1'800'000'000 * second;  // beyond a double's exact integers
        return epoch + std::llround(ns * counts_per_ns) / tick * tick;
    }
};

Trial simulate(const SimulatedClock& clock, const Job& job, Random& random) {
    Trial trial;
    auto& series = trial.series;
    series["claimed_tick_ns"] = {1};
    series["burst_ns"].assign(8, clock.cost_ns * job.workload.as<workload::HostClock>().reads_per_burst);
    series["burst_ns"][2] += 4 * millisecond;
    series["burst_least_step"].assign(8, 20);
    series["burst_least_step"][5] = clock.least_burst_step;
    std::int64_t now_ns = 0;
    for (std::int64_t read = 0; read < job.workload.as<workload::HostClock>().uneven_reads; ++read) {
        now_ns += clock.cost_ns + static_cast<std::int64_t>(random() % 400);
        series["uneven_reading"].push_back(clock.at(static_cast<double>(now_ns)));
    }
    const std::int64_t brackets = job.workload.as<workload::HostClock>().brackets;
    auto shown_ns = static_cast<double>(now_ns);
    for (std::int64_t index = 0; index < brackets; ++index) {
        const std::int64_t gap_ns =
            job.workload.as<workload::HostClock>().bracket_gap_ns + static_cast<std::int64_t>(random() % 99);
        now_ns += gap_ns + (index % 4 == 0 ? clock.preempted_ns : 0);
        shown_ns += static_cast<double>(gap_ns) * (1 + (index > brackets / 2 ? clock.late_speed_up : 0));
        series["bracket_before_ns"].push_back(now_ns - clock.cost_ns);
        series["bracket_reading"].push_back(clock.at(shown_ns));
        series["bracket_after_ns"].push_back(now_ns + clock.cost_ns);
    }
    series["allowed_cpus"] = {clock.allowed_cpus};
    if (job.workload.as<workload::HostClock>().hand_overs > 0 && clock.allowed_cpus > 1 &&
        clock.hand_overs > 0) {
        series["hand_over_from_cpu"] = {0, 1};
        series["hand_over_to_cpu"] = {1, 0};
        series["hand_over_count"] = {clock.hand_overs, clock.hand_overs};
        series["hand_over_least_step"] = {80, clock.least_hand_over_step};
    }
    return trial;
}

class ClocksSuite : public testing::Test {
protected:
    tickproof::Run simulated_run() const {
        tickproof::Run run;
        const StampAudit audit{};
        const Readings none(run, "clocks", audit);
        run.manifest.jobs = suite.plan({.round = 1, .profile = find_profile("quick"), .readings = none});
        Random random(7);
        for (std::size_t index = 0; index < run.manifest.jobs.size(); ++index) {
            Job& job = run.manifest.jobs[index];
            job.suite = "clocks";
            for (int process = 0; process < job.processes && clocks.contains(job.name); ++process) {
                Trial& trial = run.trials.emplace_back(simulate(clocks.at(job.name), job, random));
                trial.job = static_cast<int>(index);
                trial.process = process;
            }
        }
        return run;
    }

    void judge(const tickproof::Run& run) {
        const StampAudit audit{};
        found.clear();
        for (const Finding& finding : suite.judge(Readings(run, "clocks", audit))) {
            found[finding.id] = finding;
        }
    }

    void judge() { judge(simulated_run()); }

    // The ids of the findings with this verdict.
    std::vector<std::string> with(Grade verdict) const {
        std::vector<std::string> ids;
        for (const auto& [id, finding] : found) {
            if (finding.verdict == verdict) {
                ids.push_back(id);
            }
        }
        return ids;
    }

    std::string chosen() const { return std::get<std::string>(found.at("choice").details.at("clock")); }

    const Suite& suite = find_suite("clocks");
    std::map<std::string, SimulatedClock> clocks{{"raw", {}},
                                                 {"monotonic", {.counts_per_ns = 1 + 20e-6}},
                                                 {"realtime", {.tick = 10}},
                                                 {"tsc", {.counts_per_ns = 2.5, .tick = 25, .cost_ns = 15}},
                                                 {"cpu_time", {.preempted_ns = 4 * millisecond}}};
    std::map<std::string, Finding> found;
};

TEST_F(ClocksSuite, HealthyClocksAreTrustedAndGiveBackTheirTruth) {
    judge();
    EXPECT_EQ(with(Grade::trusted).size(), found.size());
    EXPECT_NEAR(*found.at("raw/cost").value, 25, 0.01);
    EXPECT_EQ(found.at("raw/tick").value, 1);
    EXPECT_EQ(found.at("realtime/tick").value, 10);
    EXPECT_NEAR(*found.at("tsc/tick").value, 10, 0.01);
    EXPECT_NEAR(*found.at("tsc/rate").value, 2.5, 1e-5);
    EXPECT_NEAR(*found.at("monotonic/drift").value, 20, 0.1);
    EXPECT_LT(found.at("monotonic/drift").interval->front(), 19);
    EXPECT_NEAR(*found.at("cpu_time/drift").value, 0, 2);
    EXPECT_FALSE(found.contains("cpu_time/cross_cpu"));
    EXPECT_EQ(chosen(), "raw");
    EXPECT_TRUE(found.at("choice").key);
    EXPECT_EQ(found.at("choice").figures.size(), 3U);
}

TEST_F(ClocksSuite, ABackwardStepIsAFaultAndMovesTheAdvice) {
    clocks["raw"].least_burst_step = -40;
    judge();
    EXPECT_THAT(with(Grade::untrusted), testing::ElementsAre("raw/order"));
    EXPECT_EQ(found.at("raw/order").fault, Fault::order);
    EXPECT_EQ(found.at("raw/order").value, 40);
    EXPECT_EQ(chosen(), "monotonic");
}

TEST_F(ClocksSuite, AnOffsetBetweenCpusIsAFaultInNanoseconds) {
    clocks["tsc"].least_hand_over_step = -2500;
    judge();
    EXPECT_THAT(with(Grade::untrusted), testing::ElementsAre("tsc/cross_cpu"));
    EXPECT_EQ(found.at("tsc/cross_cpu").fault, Fault::order);
    EXPECT_THAT(found.at("tsc/cross_cpu").summary, HasSubstr("1 µs from CPU 1 to CPU 0"));
}

TEST_F(ClocksSuite, ASteppedRealtimeClockAndNtpSlewAreOnlyLimits) {
    clocks["realtime"].least_burst_step = -second;
    clocks["realtime"].least_hand_over_step = -second;
    clocks["monotonic"].counts_per_ns = 1 - 500e-6;
    judge();
    EXPECT_THAT(with(Grade::untrusted), testing::IsEmpty());
    EXPECT_THAT(with(Grade::limited),
                testing::ElementsAre("monotonic/drift", "realtime/cross_cpu", "realtime/order"));
    EXPECT_THAT(found.at("monotonic/drift").summary, HasSubstr("500 ppm slower"));
}

TEST_F(ClocksSuite, ACounterThatChangesItsRateIsLimited) {
    clocks["tsc"].late_speed_up = 0.01;
    judge();
    EXPECT_THAT(with(Grade::limited), testing::ElementsAre("tsc/drift"));
    EXPECT_NEAR(*found.at("tsc/drift").value, 10'000, 200);
}

TEST_F(ClocksSuite, ACoarseClockShowsItsTickAndHidesItsDrift) {
    clocks["monotonic"].tick = 4 * millisecond;
    judge();
    EXPECT_THAT(with(Grade::limited), testing::ElementsAre("monotonic/tick"));
    EXPECT_THAT(found.at("monotonic/tick").summary, HasSubstr("steps by 4 ms and claims 1 ns"));
    EXPECT_THAT(with(Grade::not_measured), testing::ElementsAre("monotonic/drift"));
}

TEST_F(ClocksSuite, AFrozenClockIsAFaultAndPassesNothing) {
    clocks["tsc"].counts_per_ns = 0;
    judge();
    EXPECT_EQ(found.at("tsc/tick").fault, Fault::missing);
    EXPECT_THAT(with(Grade::not_measured),
                testing::ElementsAre("tsc/cross_cpu", "tsc/drift", "tsc/order", "tsc/rate"));
}

TEST_F(ClocksSuite, AdvisesAgainstARawClockThatNeedsASystemCall) {
    clocks["raw"].cost_ns = 400;
    judge();
    EXPECT_THAT(with(Grade::limited), testing::ElementsAre("raw/cost"));
    EXPECT_EQ(chosen(), "monotonic");
}

TEST_F(ClocksSuite, AdvisesNothingWhenEveryClockGoesBack) {
    for (auto& [name, clock] : clocks) {
        clock.least_hand_over_step = -500;
    }
    judge();
    EXPECT_EQ(found.at("choice").verdict, Grade::untrusted);
}

TEST_F(ClocksSuite, TrustsNoMoreCpusThanItTested) {
    clocks["raw"].allowed_cpus = 1;
    clocks["realtime"].hand_overs = 0;
    clocks["monotonic"].allowed_cpus = 256;
    clocks["tsc"].hand_overs = 2;
    judge();
    EXPECT_THAT(with(Grade::not_measured), testing::ElementsAre("raw/cross_cpu", "realtime/cross_cpu"));
    EXPECT_THAT(with(Grade::limited), testing::ElementsAre("monotonic/cross_cpu", "tsc/cross_cpu"));
    EXPECT_THAT(found.at("monotonic/cross_cpu").summary, HasSubstr("2 of 256 CPUs"));
}

TEST_F(ClocksSuite, AnAbsentClockLeavesTheOthersJudged) {
    clocks.erase("raw");
    judge();
    EXPECT_THAT(with(Grade::not_measured),
                testing::ElementsAre("raw/cost", "raw/cross_cpu", "raw/order", "raw/tick"));
    EXPECT_EQ(chosen(), "monotonic");
}

TEST_F(ClocksSuite, EmptyOrAbsentTrialsMeasureNothing) {
    tickproof::Run run = simulated_run();
    for (Trial& trial : run.trials) {
        trial.series.clear();
    }
    judge(run);
    EXPECT_EQ(with(Grade::not_measured).size(), found.size());
    judge({});
    EXPECT_EQ(with(Grade::not_measured).size(), found.size());
    EXPECT_TRUE(found.at("choice").figures.empty());
}

}  // namespace
}  // namespace tickproof::suites::clocks
