#include <gtest/gtest.h>

#include <algorithm>

#include "tools/stat/judge.hpp"
#include "tools/stat/stored_trial.hpp"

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
    EXPECT_EQ(finding.verdict, Grade::limited);
    EXPECT_EQ(std::get<std::string>(finding.details.at("cause")), "background");
    EXPECT_DOUBLE_EQ(std::get<double>(finding.details.at("background")), 200);
}

TEST(CommandJudge, TrustsASteadyCountOnAQuietMachine) {
    const Finding finding = imc_finding(runs_with_background([](int) { return 2; }));
    EXPECT_EQ(finding.verdict, Grade::trusted);
    EXPECT_EQ(std::get<std::string>(finding.details.at("cause")), "none");
}

TEST(CommandJudge, ASteadyCountIsLimitedByALargeBackgroundOrByMultiplexing) {
    EXPECT_EQ(imc_finding(runs_with_background([](int) { return 400; })).verdict, Grade::limited);
    auto run = runs_with_background([](int) { return 0; });
    for (Trial& trial : run.trials) {
        trial.counts[0].enabled_ns = 100;
        trial.counts[0].running_ns = 50;
    }
    EXPECT_EQ(imc_finding(run).value, 2000);
    EXPECT_EQ(imc_finding(run).verdict, Grade::limited);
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

// Ten runs of 2 ms of CPU time, which `change` makes differ by a step from 0 to 10, out of order.
template <typename Change>
Judgement judge_varied(const std::string& event, Change change) {
    tickproof::Run run{.manifest = {.complete = true,
                                    .plan = {.events = {event}, .commands = {"work"}},
                                    .jobs = {{.events = {event}}}}};
    for (int index = 0; index < 10; ++index) {
        Trial& trial = run.trials.emplace_back(
            Trial{.end_ns = 2'000'000,
                  .series = {{command_trial::user_ns, {2'000'000}}},
                  .counts = {{.event = event, .raw = 1000, .enabled_ns = 900'000, .running_ns = 900'000}}});
        change(trial, index * 7 % 11);
    }
    return judge_commands(run);
}

TEST(CommandJudge, TheHeadlineSaysWhyTheNamedEventVaries) {
    for (const auto& [event, evidence, words] :
         {std::tuple{"page-faults", command_trial::peak_bytes, "work that differs"},
          {"cs", command_trial::preemptions, "competition for CPUs"},
          {"cs", command_trial::sleeps, "waits for locks"},
          {"page-faults", command_trial::cpu_wait_ns, "no cause"}}) {
        const std::string headline = judge_varied(event, [name = evidence](Trial& trial, int step) {
                                         trial.counts[0].raw = 1000 + 100 * step;
                                         trial.series[name] = {50 + step};
                                     }).headline;
        EXPECT_TRUE(headline.starts_with(event) && headline.find(words) != std::string::npos) << headline;
    }
    EXPECT_EQ(judge_varied("cs", [](Trial&, int) {}).headline,
              "cs is 1,000 ±0.0% over 10 runs, which is steady.");
}

TEST(CommandJudge, WaitingForACpuExplainsTheWallTime) {
    const Judgement judgement = judge_varied("cs", [](Trial& trial, std::int64_t step) {
        trial.end_ns += 100'000 * step;
        trial.series[command_trial::cpu_wait_ns] = {100'000 * step};
    });
    EXPECT_EQ(std::get<std::string>(judgement.findings.front().details.at("cause")), "contention");
}

TEST(CommandJudge, ACounterThatWasTakenOffOrNeverMovesIsNotZero) {
    const auto taken_off = [](Trial& trial, int) {
        trial.counts[0] = {.event = "faults", .raw = 0, .enabled_ns = 5000, .running_ns = 5000};
    };
    EXPECT_EQ(judge_varied("faults", taken_off).result, Result::inconclusive);
    for (const int used : {0, 1}) {
        const auto energy = [used](Trial& trial, int) {
            trial.counts[0] = {.event = "energy", .raw = used, .socket = 0, .unit = "J"};
        };
        EXPECT_EQ(judge_varied("energy", energy).result, used > 0 ? Result::pass : Result::inconclusive);
    }
}

}  // namespace
}  // namespace tickproof
