// The gate is closed by default: whichever case a driver slows or loses, the comparison does not pass.
#include <iostream>
#include <set>

#include "gate/recorded_runs.hpp"
#include "gate/slower_driver.hpp"
#include "runs/judge/metrics.hpp"

namespace tickproof::gate {
namespace {

// By what the raw trials hold, so that a case cannot escape by giving the comparison no metric.
std::set<std::string> timed_cases(const RawRun& run, const std::string& measure) {
    std::set<std::string> cases;
    for (const Trial& trial : run.trials) {
        const Job& job = run.manifest.jobs.at(trial.job);
        const bool timed =
            !trial.samples.empty() || std::ranges::any_of(trial.series, [](const auto& series) {
                return series.first.ends_with("_ns");
            });
        const auto compared = [&](std::size_t variant) {
            return exemption_of(job, std::to_string(variant) + "/" + measure).empty();
        };
        if (timed && (compared(0) || compared(job.timing.variants.size() - 1))) {
            cases.insert(job.suite + "/" + case_name(job));
        }
    }
    return cases;
}

// The parameter is the API.
struct EveryCase : testing::TestWithParam<std::string> {
    const Side one_baseline{judged(recorded(0, GetParam()))};
    const RawRun& later = recorded(1, GetParam());
};
INSTANTIATE_TEST_SUITE_P(Under, EveryCase, testing::Values(opencl_api, cuda_api),
                         [](const auto& api) { return api.param; });

TEST_P(EveryCase, UnchangedRunsNeverFailAndThoseThatAreEditedPass) {
    const Side runs{one_baseline.front(), judged(later), judged(recorded(2, GetParam()))};
    for (const JudgedRun& before : runs) {
        for (const JudgedRun& after : runs) {
            EXPECT_NE(compare({before}, {after}, {}).result, Result::fail);
        }
    }
    EXPECT_TRUE(has_result(compare(one_baseline, {runs[1]}, {}), Result::pass, "rules out"));
    EXPECT_TRUE(has_result(compare({runs[0], runs[2]}, {runs[1]}, {}), Result::pass, "rules out"));
}

TEST_P(EveryCase, TwiceAsSlowNeverPassesAndNearlyAlwaysFails) {
    const std::set<std::string> cases = timed_cases(later, "median");
    ASSERT_GE(cases.size(), 90);
    const Side two_baselines{one_baseline.front(), judged(recorded(2, GetParam()))};
    std::vector<std::string> only_suspected;
    for (const std::string& name : cases) {
        const Side doubled{
            judged(slowed(later, [&](const TimedWork& work) { return is_case(work.job, name) ? 2 : 1; }))};
        EXPECT_NE(compare(one_baseline, doubled, {}).result, Result::pass) << name;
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

TEST_P(EveryCase, OneSampleInFourAtFourTimesNeverPasses) {
    for (const std::string& name : timed_cases(later, "mean")) {
        const Judgement verdict =
            compare(one_baseline,
                    {judged(slowed(later,
                                   [&](const TimedWork& work) {
                                       return work.number % 4 == 0 && is_case(work.job, name) ? 4 : 1;
                                   }))},
                    {});
        EXPECT_NE(verdict.result, Result::pass) << name;
        EXPECT_FALSE(has_new_fault(verdict)) << name << ": " << verdict.headline;
    }
}

TEST_P(EveryCase, ALostOneNeverPasses) {
    for (const std::string& name : timed_cases(later, "median")) {
        EXPECT_NE(compare(one_baseline, {judged(without_case(name, later))}, {}).result, Result::pass)
            << name;
    }
}

}  // namespace
}  // namespace tickproof::gate
