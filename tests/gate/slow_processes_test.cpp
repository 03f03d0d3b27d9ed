// A cost that strikes only some of a driver's processes, or only its launches from new threads.
#include <set>

#include "gate/recorded_runs.hpp"
#include "gate/slower_driver.hpp"
#include "model/workloads.hpp"

namespace tickproof::gate {
namespace {

// The parameter is the API.
struct SlowProcesses : testing::TestWithParam<std::string> {
    const Side before{judged(recorded(0, GetParam()))};
    const RawRun& sound = recorded(1, GetParam());

    // In the first so many of the six processes that have the case.
    Judgement with_slower_reads(std::size_t processes) const {
        constexpr double extra_ns = 32 * microsecond;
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
        return compare(before, {judged(run)}, {});
    }
};
INSTANTIATE_TEST_SUITE_P(Under, SlowProcesses, testing::Values(opencl_api, cuda_api),
                         [](const auto& api) { return api.param; });

TEST_P(SlowProcesses, SlowReadsInFourOfSixDoNotPass) {
    EXPECT_NE(with_slower_reads(4).result, Result::pass);
}

TEST_P(SlowProcesses, SlowReadsInAllFail) {
    EXPECT_TRUE(fails_for(with_slower_reads(6), "timers/cases/read/small/*"));
}

TEST_P(SlowProcesses, SlowLaunchesFromThreadsFail) {
    const RawRun run = slowed(sound, [](const TimedWork& work) {
        return is_case(work.job, "overheads/threads") && work.series == "threads_1_ns" ? 3 : 1;
    });
    // Under CUDA the case's own times vary too much to prove it, and the rate does.
    EXPECT_TRUE(fails_for(compare(before, {judged(run)}, {}), GetParam() == cuda_api
                                                                  ? "overheads/launch/rate/1"
                                                                  : "overheads/cases/threads/threads_1/*"));
}

}  // namespace
}  // namespace tickproof::gate
