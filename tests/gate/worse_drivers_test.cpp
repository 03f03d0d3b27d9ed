// Ways in which a real driver gets worse, each edited into a real run.
#include "gate/recorded_runs.hpp"
#include "gate/slower_driver.hpp"
#include "judge/job_kinds.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"

namespace tickproof::gate {
namespace {

Judgement verdict_with(const Slowdown& slowdown) {
    return verdict_on(slowed(candidate(), slowdown));
}

RawRun with_slow(const std::string& pattern, double factor, const RawRun& run = candidate()) {
    return slowed(run, [&](const TimedWork& work) { return is_case(work.job, pattern) ? factor : 1; });
}

bool is_host_transfer(const Job& job) {
    return job.workload.is<workload::Transfer>() &&
           job.workload.as<workload::Transfer>().command <= workload::TransferCommand::write;
}

TEST(SlowerWork, WholePrograms) {
    EXPECT_TRUE(fails_for(verdict_on(with_slow("workloads/*", 5)), "workloads/*"));
}

TEST(SlowerWork, LargePinnedTransfers) {
    EXPECT_TRUE(fails_for(verdict_with([](const TimedWork& work) {
                              return work.job.workload.as<workload::Transfer>().memory ==
                                                 workload::HostMemory::pinned &&
                                             work.size > 2 * mebibyte
                                         ? 3
                                         : 1;
                          }),
                          "*/cases/*"));
}

TEST(SlowerWork, TransfersOfMiddlingSize) {
    EXPECT_TRUE(fails_for(verdict_with([](const TimedWork& work) {
                              return is_host_transfer(work.job) && work.size > 1 && work.size <= mebibyte ? 10
                                                                                                          : 1;
                          }),
                          "overheads/cases/transfer/*"));
}

TEST(SlowerWork, LargePageableTransfersUnlessAPlainCopyIsAsSlow) {
    const auto slow = [](double factor) {
        return slowed(candidate(), [&](const TimedWork& work) {
            return is_case(work.job, "overheads/transfer/*/pageable*") && work.size >= mebibyte ? factor : 1;
        });
    };
    EXPECT_TRUE(fails_for(verdict_on(slow(4)), "overheads/cases/transfer/*/pageable*"));
    EXPECT_NE(verdict_on(slow(2)).result, Result::pass);
    EXPECT_EQ(verdict_on(with_slower_host(2, slow(2))).result, Result::pass);
}

TEST(SlowerWork, DeviceCopiesAndFills) {
    EXPECT_TRUE(fails_for(verdict_on(with_slow("timers/copy/*", 10)), "timers/cases/copy/*"));
    EXPECT_TRUE(fails_for(verdict_on(with_slow("timers/fill/*", 10)), "timers/cases/fill/*"));
}

TEST(SlowerWork, ColdBuilds) {
    EXPECT_TRUE(fails_for(verdict_on(with_slow("overheads/build/cold", 3)), "overheads/*build/cold*"));
}

TEST(SlowerWork, ACheapCall) {
    EXPECT_TRUE(fails_for(verdict_with([](const TimedWork& work) {
                              const double added_ns =
                                  800.0 * microsecond * work.job.workload.as<workload::CheapCalls>().calls;
                              return work.series.starts_with("clGetDeviceInfo") ? 1 + added_ns / work.time_ns
                                                                                : 1;
                          }),
                          "overheads/cases/calls/clGetDeviceInfo*"));
}

TEST(SlowerWork, BehindAnEventFaultInOneBaselineRun) {
    RawRun spoilt = recorded(2);
    Sample& sample = std::ranges::find_if(spoilt.trials, [&](const Trial& trial) {
                         return is_case(spoilt.manifest.jobs.at(trial.job), "timers/kernel/short");
                     })->samples.back();
    (*sample.stamps)[Stamp::start].reset();
    const Side before{baseline().front(), judged(spoilt)};
    EXPECT_TRUE(has_result(compare(before, {judged(candidate())}, {}), Result::pass));
    const JudgedRun slow = judged(with_slow("peaks/fp64", 3));
    EXPECT_TRUE(fails_for(compare(before, {slow}, {}), "peaks/fp64"));
    EXPECT_TRUE(fails_for(compare({before.back()}, {slow}, {}), "peaks/*fp64*"));
}

TEST(IntermittentSlowness, ThreeTransfersInTen) {
    EXPECT_TRUE(fails_for(verdict_with([](const TimedWork& work) {
                              return is_host_transfer(work.job) && work.number * 3 % 10 < 3 ? 10 : 1;
                          }),
                          "*/mean"));
}

TEST(IntermittentSlowness, ThreeLaunchesInTen) {
    EXPECT_TRUE(fails_for(verdict_with([](const TimedWork& work) {
                              return work.job.workload.name == "chain" && work.job.round > 0 &&
                                             work.number * 3 % 10 < 3
                                         ? 3
                                         : 1;
                          }),
                          "*"));
}

RawRun with_a_stall_every(int launches) {
    return slowed(candidate(), [&](const TimedWork& work) {
        return work.job.workload.name == "chain" && work.number % launches == launches - 1
                   ? 1 + millisecond / work.time_ns
                   : 1;
    });
}

// A quick run is too short to name so long a period, but it sees the time that is lost.
TEST(IntermittentSlowness, AStallInEvery500thLaunch) {
    EXPECT_TRUE(fails_for(verdict_on(with_a_stall_every(500)), "stalls/time_lost"));
}

TEST(FindingsThatTurnBad, ANewStallPeriod) {
    const JudgedRun stalling = judged(with_a_stall_every(64));
    EXPECT_EQ(find_finding(stalling.judgement.findings, "stalls/period")->value, 64);
    EXPECT_TRUE(fails_for(compare(baseline(), {stalling}, {}), "stalls/period"));
}

TEST(FindingsThatTurnBad, ASecondMode) {
    const JudgedRun split = judged(slowed(candidate(), [](const TimedWork& work) {
        return is_case(work.job, "variance/*") && work.number * 3 % 10 < 3 ? 2 : 1;
    }));
    EXPECT_EQ(find_finding(split.judgement.findings, "variance/modes")->value, 2);
    EXPECT_TRUE(fails_for(compare(baseline(), {split}, {}), "variance/*"));
}

TEST(FindingsThatTurnBad, ASlowdownAfterTheWarmUp) {
    const RawRun& run = candidate();
    const auto trial = std::ranges::find_if(run.trials, [&](const Trial& one) {
        return is_case(run.manifest.jobs.at(one.job), "warmup/cached");
    });
    const auto length = static_cast<int>(trial->samples.size());
    EXPECT_TRUE(fails_for(verdict_with([&](const TimedWork& work) {
                              const bool late = work.series.empty() && work.number % length > length / 2;
                              return late && is_case(work.job, "warmup/cached") ? 1.3 : 1;
                          }),
                          "warmup/class"));
}

TEST(FindingsThatTurnBad, ACounterThatIsNowMultiplexed) {
    const auto multiplex = [](Trial& trial) {
        for (Count& count : trial.counts) {
            if (count.event == "page-faults" && count.raw) {
                *count.raw /= 2;
                count.running_ns /= 2;
            }
        }
    };
    EXPECT_TRUE(
        fails_for(verdict_on(with_trials("counters/known/pages/*", multiplex)), "counters/page-faults"));
}

TEST(LostFeatures, DoublePrecisionOrImages) {
    const auto refuse = [](Trial& trial) {
        trial = {.job = trial.job, .process = trial.process, .status = Status::unsupported};
    };
    for (const std::string name : {"correctness/double", "peaks/*fp64", "workloads/gain_image"}) {
        EXPECT_TRUE(fails_for(verdict_on(with_trials(name, refuse)), "*/cases/*")) << name;
    }
}

TEST(LostFeatures, GpuCounters) {
    const auto blind = [](Trial& trial) {
        for (Count& count : trial.counts) {
            if (count.reader == Reader::cupti) {
                count = {.event = count.event,
                         .reason = "Refused.",
                         .obstacle = Obstacle::permission,
                         .window = count.window};
            }
        }
    };
    EXPECT_TRUE(has_result(verdict_on(with_trials("counters/*", blind)), Result::inconclusive, "lacks"));
}

TEST(BehindAKnownFault, TheWrongBuiltInSpreads) {
    for (const std::vector<std::int64_t>& wrong :
         {std::vector<std::int64_t>(8, 256), std::vector<std::int64_t>{0, 0, 0, 0, 1, 0, 0, 0}}) {
        const Judgement verdict = verdict_on(with_trials("correctness/integers", [&](Trial& trial) {
            trial.series.at("wrong_by_type/mad_sat") = wrong;
            trial.series.at("wrong/mad_sat") = {std::reduce(wrong.begin(), wrong.end())};
        }));
        EXPECT_TRUE(has_result(verdict, Result::fail, "mad_sat"));
    }
}

TEST(APlainRun, FindsReadsThatReportNoTime) {
    RawRun run = candidate();
    const auto timer_faults = [&] {
        return std::ranges::count(judge_run(run).findings, Fault::impossible, &Finding::fault);
    };
    EXPECT_EQ(timer_faults(), 0);
    for (Trial& trial : run.trials) {
        for (Sample& sample : trial.samples) {
            if (sample.stamps &&
                planned_kinds(run.manifest.jobs.at(trial.job)) == std::vector{CommandKind::read}) {
                (*sample.stamps)[Stamp::start] = (*sample.stamps)[Stamp::end].value() - 128;
            }
        }
    }
    EXPECT_GT(timer_faults(), 0);
}

}  // namespace
}  // namespace tickproof::gate
