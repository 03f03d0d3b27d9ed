// Under OpenCL, a sound driver's small pageable reads, and its launches from new threads, are slow in some
// processes by chance.
#include <set>

#include "gate/recorded_runs.hpp"
#include "gate/slower_driver.hpp"
#include "model/workloads.hpp"

namespace tickproof::gate {
namespace {

// In the first so many of the six processes that have the case.
RawRun with_slower_reads(double extra_ns, std::size_t processes, const std::string& api = opencl_api) {
    const RawRun& sound = recorded(1, api);
    RawRun run = slowed(sound, [&](const TimedWork& work) {
        return is_case(work.job, "timers/read/small") ? 1 + extra_ns / work.time_ns : 1;
    });
    std::set<int> slow;
    for (const Trial& trial : run.trials) {
        if (slow.size() < processes && is_case(run.manifest.jobs.at(trial.job), "timers/read/small")) {
            slow.insert(trial.process);
        }
    }
    for (std::size_t index = 0; index < run.trials.size(); ++index) {
        if (!slow.contains(run.trials[index].process)) {
            run.trials[index] = sound.trials[index];
        }
    }
    return run;
}

constexpr double seen_cost_ns = 32 * microsecond;

TEST(SlowStates, FourSlowProcessesOfSixPass) {
    EXPECT_TRUE(has_result(verdict_on(with_slower_reads(seen_cost_ns, 4)), Result::pass));
}

TEST(SlowStates, AWholeSlowRunIsSuspectedButNotBlamed) {
    EXPECT_TRUE(
        has_result(verdict_on(with_slower_reads(seen_cost_ns, 6)), Result::inconclusive, "read/small"));
}

TEST(SlowStates, ExcuseNoMoreThanTheyCost) {
    EXPECT_TRUE(fails_for(verdict_on(with_slower_reads(200 * microsecond, 6)), "timers/cases/read/small/*"));
    EXPECT_NE(verdict_on(with_slower_reads(200 * microsecond, 4)).result, Result::pass);
}

TEST(SlowStates, ExcuseNothingUnderCuda) {
    const Side before{judged(recorded(0, cuda_api))};
    EXPECT_NE(compare(before, {judged(with_slower_reads(seen_cost_ns, 4, cuda_api))}, {}).result,
              Result::pass);
    EXPECT_TRUE(fails_for(compare(before, {judged(with_slower_reads(seen_cost_ns, 6, cuda_api))}, {}),
                          "timers/cases/read/small/*"));
}

TEST(SlowStates, LaunchesFromThreadsFailOnlyBeyondThem) {
    const auto with_each_launch_slower = [](double extra_ns) {
        return verdict_on(slowed(candidate(), [&](const TimedWork& work) {
            const auto launches =
                static_cast<double>(work.job.workload.as<workload::LaunchThreads>().launches);
            const double threads = work.series == "threads_4_ns" ? 4 : work.series == "threads_2_ns" ? 2 : 1;
            return is_case(work.job, "overheads/threads") ? 1 + threads * launches * extra_ns / work.time_ns
                                                          : 1;
        }));
    };
    EXPECT_TRUE(has_result(with_each_launch_slower(5 * microsecond), Result::inconclusive, "threads"));
    EXPECT_TRUE(fails_for(with_each_launch_slower(30 * microsecond), "overheads/cases/threads/*"));
}

}  // namespace
}  // namespace tickproof::gate
