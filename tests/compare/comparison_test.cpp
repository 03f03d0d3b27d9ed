#include <gtest/gtest.h>

#include "made_runs.hpp"
#include "stats/summary.hpp"

namespace tickproof::made_runs {
namespace {

// Two quiet runs that differ only in this metric's values.
Judgement compare_on_a_cpu(const std::string& id, std::vector<double> before, std::vector<double> after,
                           const Policy& policy = {}) {
    JudgedRun old = quiet_run();
    old.manifest.device.kind = DeviceKind::cpu;
    JudgedRun now = old;
    metric_in(old, id).values = std::move(before);
    metric_in(now, id).values = std::move(after);
    return compare({old}, {now}, policy);
}

}  // namespace

TEST(Comparison, AnUnchangedPairPassesAndSaysWhatItCouldHaveSeen) {
    const Judgement found = against_quiet(quiet_run());
    EXPECT_EQ(found.result, Result::pass);
    for (const Change& change : found.changes) {
        EXPECT_EQ(change.outcome, Outcome::same) << change.id;
        EXPECT_LT(change.interval->front(), 1);
        EXPECT_GT(change.interval->back(), 1);
        EXPECT_GT(change.smallest_change, change.tolerance);
    }
}

TEST(Comparison, WorseDependsOnWhatTheMetricIs) {
    const Judgement found =
        against_quiet(with_levels({{"a/launch", 10'000}, {"b/rate", 40}, {"a/slope", 0.5}}));
    EXPECT_EQ(found.result, Result::fail);
    EXPECT_EQ(found.changes.front().id, "b/rate");
    EXPECT_NEAR(*found.changes.front().ratio, 0.8, 1e-9);
    EXPECT_EQ(change_in(found, "a/slope").outcome, Outcome::worse);
    EXPECT_EQ(change_in(found, "a/launch").outcome, Outcome::better);
    EXPECT_EQ(against_quiet(with_levels({{"b/rate", 60}})).result, Result::pass);
    EXPECT_EQ(against_quiet(with_levels({{"a/tail", 60'000}})).result, Result::fail);
}

TEST(Comparison, TheToleranceIsTheLargerOfAShareAndHalfAMicrosecond) {
    EXPECT_EQ(against_quiet(with_levels({{"a/launch", 12'300}})).result, Result::pass);
    EXPECT_EQ(against_quiet(with_levels({{"a/launch", 12'600}})).result, Result::fail);
    const JudgedRun slower = with_levels({{"b/kernel", 408'000}, {"b/host", 428'000}});
    EXPECT_EQ(against_quiet(slower).result, Result::pass);
    EXPECT_EQ(against_quiet(slower, {.tolerance = 0.005}).result, Result::fail);
    EXPECT_EQ(against_quiet(slower, {.tolerance = 0.005, .tolerances = {{"b/*", 0.05}}}).result,
              Result::pass);
}

TEST(Comparison, NoiseBlocksAPassOnlyInAGatingMetric) {
    for (const auto& [id, result] :
         {std::pair("a/launch", Result::inconclusive), std::pair("a/tail", Result::pass)}) {
        JudgedRun noisy = quiet_run();
        metric_in(noisy, id).values = about(mean(metric_in(noisy, id).values), 0.05);
        const Judgement found = against_quiet(noisy);
        EXPECT_EQ(found.result, result);
        EXPECT_EQ(change_in(found, id).outcome, Outcome::inconclusive);
        EXPECT_NE(change_in(found, id).remedy.find("would decide it"), std::string::npos);
    }
}

TEST(Comparison, BaselineRunsThatDifferWidenTheInterval) {
    const JudgedRun candidate = with_levels({{"b/rate", 45}});
    EXPECT_EQ(compare({quiet_run(), quiet_run(), quiet_run()}, {candidate}, {}).result, Result::fail);
    EXPECT_EQ(
        compare({with_levels({{"b/rate", 54}}), quiet_run(), with_levels({{"b/rate", 46}})}, {candidate}, {})
            .result,
        Result::inconclusive);
}

TEST(Comparison, OnACpuASharedCoreIsDiscountedAndADoublingIsNot) {
    const auto result = [](std::vector<double> before, std::vector<double> after) {
        return compare_on_a_cpu("a/launch", std::move(before), std::move(after)).result;
    };
    const std::vector<double> usual{31e3, 56e3, 32e3, 33e3, 55e3, 32e3};
    EXPECT_EQ(result(usual, {57e3, 56e3, 33e3, 58e3, 55e3, 32e3}), Result::pass);
    EXPECT_EQ(result(usual, {62e3, 112e3, 64e3, 66e3, 110e3, 64e3}), Result::fail);
    EXPECT_NE(result(usual, {31e3, 310e3, 320e3, 32e3, 330e3, 320e3}), Result::pass);
}

TEST(Comparison, OnACpuASlowdownThatSparesSomeProcessesCannotPass) {
    const std::vector<double> steady{30e3, 31e3, 30e3, 31e3, 30e3, 31e3};
    const std::vector<double> doubled_in_most{30e3, 31e3, 60e3, 62e3, 60e3, 62e3};  // 67% slower on average
    const Judgement strict = compare_on_a_cpu("a/launch", steady, doubled_in_most, {.tolerance = 0.6});
    EXPECT_EQ(strict.result, Result::inconclusive);
    EXPECT_TRUE(change_in(strict, "a/launch").remedy.starts_with("Some of the candidate's processes"));
    EXPECT_EQ(compare_on_a_cpu("a/launch", steady, doubled_in_most).result, Result::pass);
    EXPECT_EQ(compare_on_a_cpu("a/launch", doubled_in_most, doubled_in_most, {.tolerance = 0.6}).result,
              Result::pass);

    EXPECT_EQ(compare_on_a_cpu("a/launch", steady, {30e3, 31e3, 75e3, 76e3, 75e3, 76e3}).result,
              Result::inconclusive);
    EXPECT_EQ(compare_on_a_cpu("b/rate", {69, 70, 70}, {70, 31, 31}).result, Result::inconclusive);
    // Nor can its fastest processes make it look better.
    std::vector<double> slower_on_average(24, 38e3);
    std::fill_n(slower_on_average.begin(), 8, 19e3);
    const Judgement mixed =
        compare_on_a_cpu("a/launch", std::vector(24, 30e3), slower_on_average, {.tolerance = 0.03});
    EXPECT_EQ(change_in(mixed, "a/launch").outcome, Outcome::inconclusive);
    // One that does not gate may triple.
    EXPECT_EQ(compare_on_a_cpu("b/host", steady, {30e3, 31e3, 150e3, 151e3, 150e3, 151e3}).result,
              Result::inconclusive);
}

TEST(Comparison, OnACpuOneLuckyProcessProvesNoChange) {
    const auto change = [](std::vector<double> before, std::vector<double> after) {
        return change_in(compare_on_a_cpu("b/rate", std::move(before), std::move(after)), "b/rate");
    };
    const std::vector<double> steady{34, 34, 35};
    const std::vector<double> lucky{35, 43, 77};
    EXPECT_EQ(change(lucky, steady).outcome, Outcome::inconclusive);
    EXPECT_TRUE(change(lucky, steady).remedy.starts_with("It takes more baseline runs"));
    EXPECT_EQ(change(steady, lucky).outcome, Outcome::same);
    EXPECT_EQ(change({43, 76, 77}, steady).outcome, Outcome::worse);
    EXPECT_EQ(change(steady, {43, 76, 77}).outcome, Outcome::better);
    EXPECT_EQ(change(lucky, {17, 17, 18}).outcome, Outcome::worse);
}

TEST(Comparison, AMetricThatMayHaveChangedBlocksAPassThoughItDoesNotGate) {
    JudgedRun noisy = quiet_run();
    metric_in(noisy, "a/tail").values = about(36'000, 0.3);
    const Judgement found = against_quiet(noisy);
    EXPECT_EQ(found.result, Result::inconclusive);
    EXPECT_TRUE(change_in(found, "a/tail").blocks_a_pass());
}

TEST(Comparison, ACaseOfAnotherSizeIsHeldToWhatThatSizeExplains) {
    const auto result = [](double size, double time_ns) {
        JudgedRun old = quiet_run();
        old.judgement.case_metrics = {
            metric({.id = "a/cases/x/median", .tolerance = 0.6, .of_a_case = true}, 100'000)};
        old.judgement.case_metrics[0].size = 64;
        JudgedRun now = old;
        now.judgement.case_metrics[0].size = size;
        now.judgement.case_metrics[0].values = about(time_ns);
        return compare({old}, {now}, {}).result;
    };
    EXPECT_EQ(result(128, 170'000), Result::pass);
    EXPECT_EQ(result(128, 360'000), Result::fail);
    EXPECT_EQ(result(32, 65'000), Result::pass);
    EXPECT_EQ(result(32, 130'000), Result::inconclusive);
}

TEST(Comparison, AShortKernelOfAnotherSizeIsHeldToWhatItsStepsExplain) {
    // As on PoCL, whose events add next to nothing to a kernel.
    const auto run_of = [](double steps, double slowdown = 1) {
        const double work_ns = 1.3 * steps;
        JudgedRun run = quiet_run();
        run.judgement.case_metrics = {
            metric({.id = "a/cases/x/event/median", .tolerance = 0.4, .by_events = true, .of_a_case = true},
                   slowdown * (work_ns + 200))};
        run.judgement.case_metrics[0].size = steps;
        run.judgement.case_metrics[0].work_ns = work_ns;
        return run;
    };
    const auto result = [](const JudgedRun& old, const JudgedRun& now) {
        return compare({old}, {now}, {}).result;
    };
    EXPECT_EQ(result(run_of(2048), run_of(8192)), Result::pass);
    EXPECT_EQ(result(run_of(8192), run_of(2048)), Result::pass);
    EXPECT_EQ(result(run_of(2048), run_of(8192, 2)), Result::fail);
    EXPECT_NE(result(run_of(2048), run_of(512, 3)), Result::pass);
}

TEST(Comparison, OneSpoiltProcessDoesNotLetADoublingPass) {
    JudgedRun before = quiet_run();
    metric_in(before, "a/launch").values.back() *= 1.8;
    const Side doubled{with_levels({{"a/launch", 24'000}})};
    EXPECT_EQ(compare({before}, doubled, {}).result, Result::inconclusive);
    EXPECT_EQ(compare({before, quiet_run(), quiet_run()}, doubled, {}).result, Result::fail);
}

TEST(Comparison, PairingCancelsDriftThatBothSidesShare) {
    JudgedRun before = quiet_run();
    JudgedRun after = quiet_run();
    metric_in(before, "a/launch").values = about(12'000, 0.2);
    metric_in(after, "a/launch").values = about(13'200, 0.201);
    EXPECT_EQ(compare({before}, {after}, {}).result, Result::inconclusive);
    EXPECT_EQ(compare({before}, {after}, {}, {.design = Design::interleaved}).result, Result::fail);
}

TEST(Comparison, WhatWasNotMeasuredCannotPass) {
    const std::vector<void (*)(JudgedRun&)> harms{
        [](JudgedRun& run) { metric_in(run, "b/rate").values.clear(); },
        [](JudgedRun& run) { metric_in(run, "b/rate").work = "another size"; },
        [](JudgedRun& run) {
            run.judgement.complete = false;
            run.judgement.doubts = {{DoubtKind::incomplete, "the run"}};
        },
        [](JudgedRun& run) { run.manifest.device.uuid = "bbbb"; }};
    for (const auto harm : harms) {
        JudgedRun harmed = quiet_run();
        harm(harmed);
        EXPECT_EQ(compare({quiet_run()}, {harmed}, {}).result, Result::inconclusive);
        EXPECT_EQ(compare({harmed}, {quiet_run()}, {}).result, Result::inconclusive);
    }
    JudgedRun lone = quiet_run();
    metric_in(lone, "b/rate").values.resize(1);
    EXPECT_EQ(compare({lone}, {lone}, {}).result, Result::inconclusive);
}

TEST(Comparison, AGatingSuiteMustBeOnBothSides) {
    JudgedRun fewer = quiet_run();
    fewer.manifest.plan.suites = {"a"};
    std::erase_if(fewer.judgement.metrics, [](const Metric& one) { return one.rule.id.starts_with("b/"); });
    const Judgement added = compare({fewer}, {quiet_run()}, {});
    EXPECT_EQ(added.result, Result::inconclusive);
    EXPECT_EQ(change_in(added, "b/rate").outcome, Outcome::appeared);
    EXPECT_EQ(against_quiet(fewer).result, Result::inconclusive);
    EXPECT_EQ(change_in(against_quiet(fewer), "b/rate").outcome, Outcome::missing);
}

TEST(Comparison, LoadOrAnotherMachineExcusesASlowdownButNoFault) {
    JudgedRun elsewhere = quiet_run();
    elsewhere.manifest.device.uuid = "bbbb";
    for (const JudgedRun& run : {busy(), elsewhere}) {
        EXPECT_EQ(against_quiet(with_levels({{"b/rate", 30}}, run)).result, Result::inconclusive);
        EXPECT_EQ(against_quiet(with_fault("a/trials/crash", Fault::crash, "", run)).result, Result::fail);
    }
    EXPECT_EQ(compare({busy()}, {with_levels({{"b/rate", 25}})}, {}).result, Result::fail);
}

TEST(Comparison, ABusyRunIsLeftOutBesideQuietOnes) {
    const JudgedRun slow = busy(with_levels({{"b/rate", 25}}));
    EXPECT_EQ(compare({slow, quiet_run()}, {quiet_run(), slow}, {}).result, Result::pass);
}

TEST(Comparison, NeitherAnotherRunNorAWaiverHidesWhatTheCandidateLost) {
    JudgedRun lossy = quiet_run();
    metric_in(lossy, "b/rate").values.clear();
    EXPECT_EQ(compare({quiet_run()}, {quiet_run(), lossy}, {}).result, Result::inconclusive);
    EXPECT_EQ(against_quiet(lossy, {.waivers = {{"*", "all", "2030-01-01"}}}).result, Result::inconclusive);
    JudgedRun empty = quiet_run();
    empty.judgement.findings.front().verdict = Grade::not_measured;
    EXPECT_EQ(against_quiet(empty).result, Result::inconclusive);
}

TEST(Faults, AnUncheckedOneIsUndecided) {
    EXPECT_EQ(against_quiet(with_fault("c/sum", Fault::wrong_answer)).result, Result::inconclusive);
}

TEST(Placement, NamesThePartThatMoved) {
    for (const auto& [part, place] :
         {std::pair("a/launch/call", Place::enqueue), std::pair("a/launch/queue", Place::queue),
          std::pair("a/launch/wake_up", Place::wake_up), std::pair("a/tail", Place::unknown)}) {
        EXPECT_EQ(
            change_in(against_quiet(with_levels({{"a/launch", 14'000}, {part, 5000}})), "a/launch").place,
            place);
    }
}

TEST(Placement, TellsTheTimerFromTheSpeedAndTheClock) {
    const auto place_with = [](const std::map<std::string, double>& levels) {
        return change_in(against_quiet(with_levels(levels, with_levels({{"b/kernel", 440'000}}))), "b/kernel")
            .place;
    };
    EXPECT_EQ(place_with({}), Place::timer);
    EXPECT_EQ(place_with({{"b/host", 460'000}}), Place::execution);
    EXPECT_EQ(place_with({{"b/host", 460'000}, {"b/clock", 1800}}), Place::gpu_clock);
}

TEST(Faults, AreNewKnownCuredOrWaived) {
    const JudgedRun faulty = with_fault("a/trials/crash", Fault::crash);
    EXPECT_EQ(against_quiet(faulty).result, Result::fail);
    EXPECT_EQ(compare({faulty}, {faulty}, {}).result, Result::pass);
    EXPECT_EQ(compare({faulty}, {with_fault("a/trials/crash", Fault::crash, "b")}, {}).result, Result::fail);
    EXPECT_EQ(change_in(compare({faulty}, {quiet_run()}, {}), "a/trials/crash").outcome, Outcome::better);

    JudgedRun unchecked = quiet_run();
    unchecked.manifest.plan.suites = {"b"};
    EXPECT_EQ(change_in(compare({faulty}, {unchecked}, {}), "a/trials/crash").outcome, Outcome::missing);

    Policy policy{.waivers = {{"a/trials/crash", "reported", "2030-01-01"}}, .today = "2030-01-01"};
    EXPECT_EQ(against_quiet(faulty, policy).result, Result::pass);
    EXPECT_EQ(against_quiet(faulty, policy).changes.front().outcome, Outcome::appeared);
    policy.today = "2030-01-02";
    EXPECT_EQ(against_quiet(faulty, policy).result, Result::fail);
}

TEST(Faults, HostTimeGatesWhereEventsAreKnownToLie) {
    const JudgedRun before = with_fault("a/stamps/order", Fault::order);
    const JudgedRun after = with_levels({{"b/kernel", 9e6}}, with_fault("a/stamps/order", Fault::order));
    const Judgement found = compare({before}, {after}, {});
    EXPECT_EQ(found.result, Result::pass);
    EXPECT_TRUE(change_in(found, "b/host").gating);
    EXPECT_EQ(compare({before}, {with_levels({{"b/host", 500'000}}, after)}, {}).result, Result::fail);
    EXPECT_EQ(compare({before}, {with_fault("a/stamps/wrap", Fault::wrap)}, {}).result, Result::fail);
}

}  // namespace tickproof::made_runs
