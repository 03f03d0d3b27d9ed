#include <gtest/gtest.h>

#include "model/finding.hpp"
#include "runs/judge/judge_run.hpp"
#include "support/simulated_run.hpp"

namespace tickproof::simulation {
namespace {

// A sound run in which some trials came only after a timeout.
tickproof::Run with_timeouts(int count, double deadline_s, double retry_s) {
    tickproof::Run run = simulate_run({"queueing"});
    run.manifest.plan.deadline_s = deadline_s;
    for (int timeout = count; timeout > 0; --timeout) {
        const auto retry = run.trials.begin() + 5L * timeout;
        retry->end_ns = std::llround(retry_s * second);
        run.trials.insert(retry, Trial{.job = retry->job, .status = Status::timeout});
    }
    return run;
}

TEST(Timeouts, WorkersThatKeepStoppingInPromptCasesAreAHang) {
    const Judgement judgement = judge_run(with_timeouts(2, 20, 0.5));
    EXPECT_EQ(judgement.result, Result::fail);
    const Finding* hang = find_finding(judgement.findings, "queueing/trials/hang");
    ASSERT_NE(hang, nullptr);
    EXPECT_EQ(hang->reports.at(0).scope.site, FaultSite::worker);
}

TEST(Timeouts, ALoneUnexplainedOneIsADoubt) {
    const Judgement judgement = judge_run(with_timeouts(1, 20, 0.5));
    EXPECT_EQ(judgement.result, Result::inconclusive);
    EXPECT_EQ(judgement.doubts.at(0).kind, DoubtKind::unexplained_timeout);
}

TEST(Timeouts, ASlowMachineOrAShortDeadlineIsNoHang) {
    EXPECT_EQ(judge_run(with_timeouts(5, 20, 15)).result, Result::pass);
    EXPECT_EQ(judge_run(with_timeouts(5, 0.1, 0.5)).result, Result::pass);
    EXPECT_EQ(judge_run(with_timeouts(5, 2, 0.1)).result, Result::inconclusive);
}

TEST(Timeouts, ALongRetryExplainsNothingIfItShowedProgress) {
    tickproof::Run run = with_timeouts(2, 20, 60);
    for (Trial& trial : run.trials) {
        trial.silence_s = trial.status == Status::timeout ? 20 : 0.25;
    }
    EXPECT_EQ(judge_run(run).result, Result::fail);
}

TEST(Timeouts, ASharedGpuOrTheUsersLimitProvesNoHang) {
    tickproof::Run shared = with_timeouts(2, 20, 0.5);
    tickproof::Run limited = shared;
    for (std::size_t at = 0; at < shared.trials.size(); ++at) {
        shared.trials[at].load = Load{.other_gpu_processes = 1};
        limited.trials[at].limit = limited.trials[at].status == Status::timeout ? "ulimit -u 20" : "";
    }
    EXPECT_EQ(judge_run(shared).result, Result::inconclusive);
    EXPECT_EQ(judge_run(limited).result, Result::inconclusive);
}

}  // namespace
}  // namespace tickproof::simulation
