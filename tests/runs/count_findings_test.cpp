#include "runs/judge/count_findings.hpp"

#include <gtest/gtest.h>

#include "judge/events/stamp_audit.hpp"
#include "suite/readings.hpp"

namespace tickproof {
namespace {

Count counted_for(const std::string& event, std::int64_t raw, std::int64_t running_ns = 100) {
    return {.event = event, .raw = raw, .enabled_ns = 100, .running_ns = running_ns};
}

// Three processes of ten launches after two of warm-up, which count r1 in a pass of their own.
Run run_counting(const std::vector<Count>& r1) {
    Run run;
    run.manifest.plan = {.suites = {"s"}, .events = {"r1"}};
    run.manifest.jobs = {{.name = "case", .suite = "s"},
                         {.name = "case", .events = {"r1"}, .suite = "s", .counting_pass = true}};
    run.trials.push_back({.job = 0, .counts = {counted_for("page-faults", 7), {.event = "cycles"}}});
    for (const Count& count : r1) {
        run.trials.push_back(
            {.job = 1, .warmup_samples = 2, .samples = std::vector<Sample>(12), .counts = {count}});
    }
    return run;
}

TEST(CountFindings, GiveTheCountALaunchWithItsSpread) {
    const auto run =
        run_counting({counted_for("r1", 900), counted_for("r1", 1000), counted_for("r1", 550, 50)});
    const Finding finding = judge_named_counts(run, "s").at(0);
    EXPECT_EQ(finding.id, "counts/r1");
    EXPECT_EQ(finding.verdict, Grade::limited);
    EXPECT_EQ(finding.value, 100);
    EXPECT_DOUBLE_EQ(std::get<double>(finding.details.at("spread")), 0.1);
    EXPECT_EQ(std::get<double>(finding.details.at("running_share")), 0.5);
    EXPECT_NE(finding.summary.find("multiplexed"), std::string::npos);
    EXPECT_TRUE(unmeasured_events(run).empty());
}

TEST(CountFindings, AMissedTrialIsNotZero) {
    const Finding finding =
        judge_named_counts(run_counting({counted_for("r1", 900), {.event = "r1"}}), "s").at(0);
    EXPECT_EQ(finding.value, 90);
    EXPECT_NE(finding.summary.find("1 trial did not count it"), std::string::npos);
    EXPECT_EQ(finding.summary.find("multiplexed"), std::string::npos);
}

TEST(CountFindings, ARefusedEventKeepsItsObstacleAndRemedy) {
    const auto run =
        run_counting({{.event = "r1", .reason = "No.", .remedy = "Ask.", .obstacle = Obstacle::permission}});
    const Finding finding = judge_named_counts(run, "s").at(0);
    EXPECT_EQ(finding.verdict, Grade::not_measured);
    EXPECT_EQ(finding.summary, "r1 was not measured (permission). No.");
    EXPECT_EQ(finding.remedy, "Ask.");
    EXPECT_EQ(unmeasured_events(run), std::vector<std::string>{"r1"});
}

TEST(CountFindings, AnEnergyCounterThatNeverMovesIsNotMeasured) {
    const auto run = run_counting({{.event = "r1", .raw = 0, .unit = "Joules"}});
    EXPECT_EQ(judge_named_counts(run, "s").at(0).verdict, Grade::not_measured);
    EXPECT_EQ(unmeasured_events(run), std::vector<std::string>{"r1"});
}

TEST(CountFindings, TheDefaultsAreOneTable) {
    const Findings findings = judge_default_counts(run_counting({counted_for("r1", 900)}), {"s"});
    ASSERT_EQ(findings.size(), 1U);
    const auto& table = std::get<Table>(findings[0].figures.at(0).body);
    EXPECT_EQ(table.columns, (std::vector<std::string>{"Suite", "page-faults"}));
    EXPECT_EQ(table.rows.at(0), (std::vector<std::string>{"s", "7"}));
}

TEST(CountFindings, JudgesOfTimingsDoNotSeeCountingPasses) {
    const auto run = run_counting({counted_for("r1", 900)});
    const StampAudit audit;
    EXPECT_EQ(Readings(run, "s", audit).of("case").size(), 1U);
    EXPECT_EQ(Readings(run, "s", audit).starting("").size(), 1U);
}

}  // namespace
}  // namespace tickproof
