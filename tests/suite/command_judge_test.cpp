#include "suite/command_judge.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "model/command_trial.hpp"

namespace tickproof {
namespace {

// Twelve runs of 1 ms. The program counts 1,000; `other(n)` more come from elsewhere during run n, and half
// as many in the idle window of half the length.
template <typename Other>
tickproof::Run runs_with_background(Other other) {
    tickproof::Run run{.manifest = {.complete = true,
                                    .plan = {.events = {"imc"}, .commands = {"work"}},
                                    .jobs = {{.events = {"imc"}}}}};
    for (int index = 0; index < 12; ++index) {
        run.trials.push_back({.end_ns = 1'000'000,
                              .series = {{command_trial::idle_ns, {500'000}}},
                              .counts = {{.event = "imc", .raw = 1000 + other(index), .socket = 0},
                                         {.event = "imc",
                                          .raw = other(index) / 2,
                                          .window = command_trial::idle_window,
                                          .socket = 0}}});
    }
    return run;
}

Finding imc_finding(const tickproof::Run& run) {
    const Findings findings = judge_commands(run).findings;
    return findings.at(std::ranges::find(findings, "stat/imc", &Finding::id) - findings.begin());
}

TEST(CommandJudge, NamesTheBackgroundAndScalesItToTheRun) {
    const Finding finding = imc_finding(runs_with_background([](int index) { return 200 * (index % 3); }));
    EXPECT_EQ(finding.value, 1200);
    EXPECT_EQ(finding.verdict, Verdict::limited);
    EXPECT_EQ(std::get<std::string>(finding.details.at("cause")), "background");
    EXPECT_DOUBLE_EQ(std::get<double>(finding.details.at("background")), 200);
}

TEST(CommandJudge, TrustsASteadyCountOnAQuietMachine) {
    const Finding finding = imc_finding(runs_with_background([](int) { return 2; }));
    EXPECT_EQ(finding.verdict, Verdict::trusted);
    EXPECT_EQ(std::get<std::string>(finding.details.at("cause")), "none");
}

TEST(CommandJudge, ASteadyCountIsLimitedByALargeBackgroundOrByMultiplexing) {
    EXPECT_EQ(imc_finding(runs_with_background([](int) { return 400; })).verdict, Verdict::limited);
    auto run = runs_with_background([](int) { return 0; });
    for (Trial& trial : run.trials) {
        trial.counts[0].enabled_ns = 100;
        trial.counts[0].running_ns = 50;
    }
    EXPECT_EQ(imc_finding(run).value, 2000);
    EXPECT_EQ(imc_finding(run).verdict, Verdict::limited);
}

TEST(CommandJudge, ANamedEventThatOneRunLacksIsInconclusiveAndADefaultOneIsNot) {
    auto run = runs_with_background([](int) { return 0; });
    run.trials[5].counts = {{.event = "imc", .reason = "Forbidden.", .obstacle = Obstacle::permission}};
    EXPECT_FALSE(imc_finding(run).value);
    EXPECT_EQ(std::get<std::string>(imc_finding(run).details.at("obstacle")), "permission");
    EXPECT_EQ(judge_commands(run).result, Result::inconclusive);
    run.manifest.plan.events.clear();
    EXPECT_EQ(judge_commands(run).result, Result::pass);
}

}  // namespace
}  // namespace tickproof
