// The gate is closed by default: whichever case a driver slows or loses, the comparison does not pass.
#include <iostream>
#include <set>

#include "gate/recorded_runs.hpp"
#include "gate/slower_driver.hpp"
#include "runs/judge/metrics.hpp"

namespace tickproof::gate {
namespace {

// By what the raw trials hold, so that a case cannot escape by giving the comparison no metric.
std::set<std::string> timed_cases(const std::string& measure) {
    std::set<std::string> cases;
    for (const Trial& trial : candidate().trials) {
        const Job& job = candidate().manifest.jobs.at(trial.job);
        const bool timed =
            !trial.samples.empty() || std::ranges::any_of(trial.series, [](const auto& series) {
                return series.first.ends_with("_ns");
            });
        if (timed && exemption_of(job, "0/" + measure).empty()) {
            cases.insert(job.suite + "/" + case_name(job));
        }
    }
    return cases;
}

TEST(EveryCase, UnchangedRunsPassEachWayRound) {
    const Side runs{judged(recorded(0)), judged(recorded(1)), judged(recorded(2))};
    for (const JudgedRun& before : runs) {
        for (const JudgedRun& after : runs) {
            EXPECT_TRUE(&before == &after || has_result(compare({before}, {after}, {}), Result::pass));
        }
    }
    EXPECT_TRUE(has_result(compare({runs[0], runs[1]}, {runs[2]}, {}), Result::pass, "rules out"));
}

TEST(EveryCase, TwiceAsSlowNeverPassesAndNearlyAlwaysFails) {
    const std::set<std::string> cases = timed_cases("median");
    ASSERT_GE(cases.size(), 100);
    const Side two_baselines{baseline().front(), judged(recorded(2))};
    std::vector<std::string> only_suspected;
    for (const std::string& name : cases) {
        const Side doubled{judged(
            slowed(candidate(), [&](const TimedWork& work) { return is_case(work.job, name) ? 2 : 1; }))};
        EXPECT_NE(compare(baseline(), doubled, {}).result, Result::pass) << name;
        const Judgement verdict = compare(two_baselines, doubled, {});
        EXPECT_NE(verdict.result, Result::pass) << name;
        EXPECT_FALSE(has_new_fault(verdict)) << name << ": " << verdict.headline;
        if (verdict.result != Result::fail) {
            only_suspected.push_back(name);
        }
    }
    std::cout << "Of " << cases.size()
              << " doubled cases, these do not fail: " << testing::PrintToString(only_suspected) << '\n';
    EXPECT_LE(only_suspected.size() * 20, cases.size());
}

TEST(EveryCase, OneSampleInFourAtFourTimesNeverPasses) {
    std::set<std::string> cases = timed_cases("mean");
    // Recorded with one run a process, where today's plan makes two. Its one in four is then a whole process,
    // which a comparison takes for the host's doing.
    cases.erase("workloads/product");
    for (const std::string& name : cases) {
        const Judgement verdict = verdict_on(slowed(candidate(), [&](const TimedWork& work) {
            return work.number % 4 == 0 && is_case(work.job, name) ? 4 : 1;
        }));
        EXPECT_NE(verdict.result, Result::pass) << name;
        EXPECT_FALSE(has_new_fault(verdict)) << name << ": " << verdict.headline;
    }
}

TEST(EveryCase, ALostOneNeverPasses) {
    for (const std::string& name : timed_cases("median")) {
        EXPECT_NE(verdict_on(without_case(name)).result, Result::pass) << name;
    }
}

}  // namespace
}  // namespace tickproof::gate
