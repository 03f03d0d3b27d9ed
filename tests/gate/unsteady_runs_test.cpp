// Runs whose workers could not keep off the card's interrupts, or that the first release made.
#include <set>

#include "gate/recorded_runs.hpp"
#include "gate/slower_driver.hpp"
#include "judge/job_kinds.hpp"

namespace tickproof::gate {
namespace {

constexpr const char* by_chance_in_baseline = "slow by chance in the baseline";
constexpr const char* by_chance_in_candidate = "slow by chance in the candidate";

JudgedRun unsteady(const RawRun& run) {
    JudgedRun result = judged(run);
    result.manifest.topology.interrupt_cpus.clear();
    return result;
}

// As the first release could order them: in so many processes, the trials that make user events came first.
RawRun with_early_user_events(std::size_t processes, RawRun run) {
    std::set<int> chosen;
    for (Trial& trial : run.trials) {
        if (makes_user_events(run.manifest.jobs.at(trial.job)) &&
            (chosen.size() < processes || chosen.contains(trial.process))) {
            chosen.insert(trial.process);
            trial.begin_ns = run.trials.front().begin_ns;
        }
    }
    return run;
}

RawRun with_slow_threads(const RawRun& run, double factor = 1.8) {
    return slowed(run,
                  [&](const TimedWork& work) { return is_case(work.job, "overheads/threads") ? factor : 1; });
}

JudgedRun on_three_cpus(const RawRun& run, int interrupt_cpu) {
    JudgedRun result = judged(run);
    result.manifest.topology = {.cpus = {{0}, {1}, {2}}, .interrupt_cpus = {interrupt_cpu}};
    return result;
}

RawRun with_slower(const std::string& pattern, double extra_us, const RawRun& run = candidate()) {
    return slowed(run, [&](const TimedWork& work) {
        return is_case(work.job, pattern) ? 1 + extra_us * microsecond / work.time_ns : 1;
    });
}

RawRun with_interrupted_reads(const RawRun& run = candidate()) {
    return with_slower("timers/read/small", 32, run);
}

TEST(UnsteadyRuns, AnUnchangedDriverPasses) {
    EXPECT_TRUE(has_result(compare({unsteady(recorded(0))}, {unsteady(candidate())}, {}), Result::pass));
    EXPECT_TRUE(has_result(compare(baseline(), {unsteady(candidate())}, {}), Result::pass));
}

TEST(UnsteadyRuns, ReadsThatInterruptsCanExplainNeitherFailNorPass) {
    const RawRun run = with_interrupted_reads();
    for (const JudgedRun& exposed : {unsteady(run), on_three_cpus(run, 0)}) {
        const Judgement verdict = compare(baseline(), {exposed}, {});
        EXPECT_TRUE(has_result(verdict, Result::inconclusive, by_chance_in_candidate));
        EXPECT_NE(verdict.changes.front().remedy.find("four or more CPUs"), std::string::npos);
    }
    EXPECT_TRUE(fails_for(compare(baseline(), {on_three_cpus(run, 3)}, {}), "timers/cases/read/small/*"));
}

TEST(UnsteadyRuns, OtherSlowdownsStillFail) {
    EXPECT_TRUE(fails_for(compare(baseline(), {unsteady(with_slower("timers/read/small", 200))}, {}),
                          "timers/cases/read/small/*"));
    EXPECT_TRUE(fails_for(compare(baseline(), {unsteady(with_slower("timers/write/small", 32))}, {}),
                          "timers/cases/write/small/*"));
}

TEST(UnsteadyRuns, ASlowBaselineHidesNothingFromASteadyCandidate) {
    const Side before{unsteady(with_interrupted_reads(recorded(0)))};
    EXPECT_TRUE(has_result(compare(before, {judged(with_interrupted_reads())}, {}), Result::inconclusive,
                           by_chance_in_baseline));
    EXPECT_TRUE(has_result(compare(before, {judged(candidate())}, {}, {.suites = {"variance", "peaks"}}),
                           Result::pass));
}

TEST(UnsteadyRuns, OneFastProcessShowsThatTheBaselineWasSlow) {
    RawRun before = with_interrupted_reads(recorded(0));
    const auto first = std::ranges::find_if(before.trials, [&](const Trial& trial) {
        return is_case(before.manifest.jobs.at(trial.job), "timers/read/small");
    });
    *first = recorded(0).trials.at(first - before.trials.begin());
    EXPECT_TRUE(has_result(compare({unsteady(before)}, {unsteady(with_interrupted_reads())}, {}),
                           Result::inconclusive, by_chance_in_baseline));
}

TEST(UnsteadyRuns, ABaselineThatWasSlowInEveryProcessHidesNothing) {
    EXPECT_TRUE(has_result(
        compare({unsteady(with_interrupted_reads(recorded(0)))}, {unsteady(with_interrupted_reads())}, {}),
        Result::inconclusive, by_chance_in_baseline));
}

TEST(UnsteadyRuns, SlowThreadsAreInDoubtOnlyAfterUserEvents) {
    const Side after{judged(with_slow_threads(candidate()))};
    const RawRun before = with_slow_threads(recorded(0));
    EXPECT_TRUE(has_result(compare({judged(with_early_user_events(6, before))}, after, {}),
                           Result::inconclusive, by_chance_in_baseline));
    EXPECT_TRUE(has_result(compare({judged(before)}, after, {}), Result::pass));
}

TEST(UnsteadyRuns, ABaselineAfterUserEventsHidesNothingFromACandidateThatMostlyEscapedThem) {
    const Side before{judged(with_early_user_events(6, with_slow_threads(recorded(0))))};
    const RawRun slower_driver = with_slow_threads(candidate());
    EXPECT_TRUE(has_result(compare(before, {judged(with_early_user_events(2, slower_driver))}, {}),
                           Result::inconclusive, by_chance_in_baseline));
}

TEST(UnsteadyRuns, RunsThatBothMetUserEventsAreComparedLikeWithLike) {
    const Side before{judged(with_early_user_events(6, with_slow_threads(recorded(0), 1.5)))};
    const auto verdict_at = [&](double factor) {
        return compare(before, {judged(with_early_user_events(5, with_slow_threads(candidate(), factor)))},
                       {});
    };
    EXPECT_TRUE(has_result(verdict_at(1.5), Result::pass));
    EXPECT_NE(verdict_at(1.5 * 1.8).result, Result::pass);
}

TEST(UnsteadyRuns, CudaIsExcusedNothing) {
    const Side before{unsteady(recorded(0, cuda_api))};
    EXPECT_TRUE(fails_for(compare(before, {unsteady(with_interrupted_reads(recorded(1, cuda_api)))}, {}),
                          "timers/cases/read/small/*"));
}

}  // namespace
}  // namespace tickproof::gate
