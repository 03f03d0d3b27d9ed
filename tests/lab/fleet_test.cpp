#include "lab/fleet/fleet.hpp"

#include <gmock/gmock.h>

#include <random>

#include "compare/made_runs.hpp"
#include "lab/fleet/correction.hpp"
#include "lab/fleet/peers.hpp"
#include "stats/random.hpp"

namespace tickproof::fleet_test {
namespace {

using namespace made_runs;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Fleet = std::vector<FleetMember>;

void measure(FleetMember& member, const JudgedRun& run) {
    member.state.latest = Night{.summary = run, .verdict = against_quiet(run)};
    member.state.latest->summary.manifest.complete = true;
    member.state.device = run.manifest.device;
}

Fleet quiet_fleet(std::size_t size) {
    Fleet fleet(size);
    measure(fleet.front(), quiet_run());
    for (std::size_t index = 0; index < size; ++index) {
        fleet[index].state = fleet.front().state;
        fleet[index].state.key = {"node" + std::to_string(index), "gpu"};
    }
    return fleet;
}

void slow_down(FleetMember& member, const std::string& id, double p_value) {
    JudgedRun run = quiet_run();
    metric_in(run, id).values = about(1.5 * metric_in(run, id).values.front());
    measure(member, run);
    member.state.latest->verdict.changes.front().p_value = p_value;
}

std::vector<std::string> summaries_of(const Findings& findings, const std::string& prefix) {
    std::vector<std::string> summaries;
    for (const Finding& finding : findings) {
        if (finding.id.starts_with(prefix)) {
            summaries.push_back(finding.subject + ": " + finding.summary);
        }
    }
    return summaries;
}

TEST(Fleet, PassesOnlyWhenEveryDeviceDoes) {
    EXPECT_EQ(judge_fleet({}).whole.result, Result::inconclusive);
    Fleet fleet = quiet_fleet(3);
    EXPECT_EQ(judge_fleet(fleet).whole.result, Result::pass);
    fleet[0].state.problems = {"A night was left out."};
    EXPECT_EQ(judge_fleet(fleet).whole.result, Result::inconclusive);
    fleet[0].state.problems.clear();
    fleet[1].silence = "It is old.";
    EXPECT_EQ(judge_fleet(fleet).whole.result, Result::inconclusive);
    measure(fleet[2], with_fault("b/answer", Fault::wrong_answer));
    const Judgement whole = judge_fleet(fleet).whole;
    EXPECT_EQ(whole.result, Result::fail);
    EXPECT_EQ(whole.headline, "Of 3 machines, node2 failed; node1 did not report; 1 passed.");
    EXPECT_EQ(whole.changes.at(0).subject, "node2/gpu");
}

TEST(Fleet, AMachineWithSeveralTroublesNamesTheDeviceOfEach) {
    Fleet fleet = quiet_fleet(4);
    fleet[1].state.key = {"node0", "other"};
    fleet[3].state.key = {"node2", "other"};
    measure(fleet[0], with_fault("b/answer", Fault::wrong_answer));
    fleet[0].state.device = {.name = "H100", .pci_address = "0000:3b:00.0"};
    fleet[1].state.device = {.name = "A100"};
    fleet[1].silence = fleet[2].silence = fleet[3].silence = "It is old.";
    const Table trouble = judge_fleet(fleet).whole.digest;
    EXPECT_EQ(trouble.rows.at(0).at(1), "node0 (H100)");
    EXPECT_EQ(trouble.rows.at(1).at(1), "node0 (A100) and node2");
    fleet[1].state.device.name = "H100";
    EXPECT_EQ(judge_fleet(fleet).whole.digest.rows.at(0).at(1), "node0 (0000:3b:00.0)");
}

TEST(Fleet, AComparisonStatesTheStrengthOfItsEvidence) {
    const auto p_value = [](double level) {
        return change_in(against_quiet(with_levels({{"a/launch", level}})), "a/launch").p_value;
    };
    EXPECT_LT(p_value(18'000).value_or(1), 1e-6);
    EXPECT_GT(p_value(12'000).value_or(0), 0.5);
}

TEST(Fleet, AWeakRegressionFailsAFewMachinesAndLeavesManyInDoubt) {
    for (const auto& [size, result] : {std::pair(3U, Result::fail), std::pair(200U, Result::inconclusive)}) {
        Fleet fleet = quiet_fleet(size);
        slow_down(fleet[1], "a/launch", 0.001);
        const Judgement whole = judge_fleet(fleet).whole;
        EXPECT_EQ(whole.result, result);
        EXPECT_THAT(whole.digest.rows.at(0).at(2), HasSubstr("launch rose"));
    }
}

TEST(Fleet, StrongEvidenceAndFaultsFailAmongMany) {
    Fleet fleet = quiet_fleet(200);
    slow_down(fleet[1], "a/launch", 1e-5);
    measure(fleet[2], with_fault("b/answer", Fault::wrong_answer));
    const FleetJudgement judged = judge_fleet(fleet);
    EXPECT_EQ(judged.members[1].result, Result::fail);
    EXPECT_EQ(judged.members[2].result, Result::fail);
    EXPECT_EQ(judged.whole.digest.rows.at(0).at(1), "node2");
}

TEST(Fleet, OnlyTheSameRegressionStrengthensAnother) {
    Fleet fleet = quiet_fleet(200);
    for (std::size_t index = 0; index < 25; ++index) {
        slow_down(fleet[index], "a/launch", 0.001);
    }
    slow_down(fleet[99], "b/kernel", 0.001);
    const Judgement whole = judge_fleet(fleet).whole;
    EXPECT_EQ(whole.headline, "Of 200 machines, 25 failed; node99 gave no verdict; 174 passed.");
    EXPECT_EQ(whole.digest.rows.size(), 2U);
}

// Each device alarms as often as a comparison allows itself, on one metric, which is the worst case.
TEST(Fleet, AnUnchangedFleetSeldomFails) {
    constexpr int nights = 10'000;
    Random random(1);
    std::uniform_real_distribution<double> uniform;
    std::vector<Judgement> fleet(200, {.changes = {{.id = "a/launch"}}});
    int alarmed = 0;
    int failed = 0;
    for (int night = 0; night < nights; ++night) {
        bool alarm = false;
        for (Judgement& device : fleet) {
            const double p_value = uniform(random);
            device.changes[0].p_value = p_value;
            device.changes[0].outcome = p_value < 0.0015 ? Outcome::worse : Outcome::same;
            device.result = p_value < 0.0015 ? Result::fail : Result::pass;
            alarm = alarm || device.result == Result::fail;
        }
        if (alarm) {
            ++alarmed;
            fleet::correct_regressions(fleet);
            failed += std::ranges::count(fleet, Result::fail, &Judgement::result) > 0 ? 1 : 0;
        }
    }
    RecordProperty("alarmed", alarmed);
    RecordProperty("failed", failed);
    EXPECT_NEAR(alarmed, 0.26 * nights, 0.02 * nights);
    EXPECT_NEAR(failed, 0.01 * nights, 0.003 * nights);
}

TEST(Fleet, NamesTheMachinesThatAnUpgradePassedBy) {
    Fleet fleet = quiet_fleet(3);
    EXPECT_THAT(summaries_of(judge_fleet(fleet).whole.findings, "fleet/driver/versions"), IsEmpty());
    JudgedRun upgraded = quiet_run();
    upgraded.manifest.device.driver_version = "590";
    upgraded.manifest.libraries = {{"driver", "d2"}};
    measure(fleet[0], upgraded);
    measure(fleet[2], upgraded);
    EXPECT_THAT(summaries_of(judge_fleet(fleet).whole.findings, "fleet/driver/"),
                ElementsAre("Card: The driver changed on 2 devices, but not on node1.",
                            "Card: Driver 590 is on 2 devices, but unknown is on node1."));
}

TEST(Fleet, RemarksOnAMachineThatDiffersFromEnoughLikePeers) {
    const auto remarks = [](std::size_t size, double level, const char* cpu) {
        Fleet fleet = quiet_fleet(size);
        JudgedRun& run = fleet[1].state.latest->summary;
        run = with_levels({{"b/kernel", level}}, run);
        run.manifest.machine["cpu"] = cpu;
        const Judgement whole = judge_fleet(fleet).whole;
        EXPECT_EQ(whole.result, Result::pass);
        return summaries_of(whole.findings, "fleet/peers/");
    };
    EXPECT_THAT(remarks(20, 480'000, ""),
                ElementsAre("node1/gpu: B/kernel is 480 µs, 20% above the 400 µs of its 19 peers."));
    EXPECT_THAT(remarks(20, 410'000, ""), IsEmpty());
    EXPECT_THAT(remarks(20, 480'000, "another"), IsEmpty());
    EXPECT_THAT(remarks(5, 480'000, ""), IsEmpty());
}

// The machines differ by more than the tolerance, so only the correction keeps remarks rare.
TEST(Fleet, LikeMachinesSeldomDrawARemark) {
    constexpr int fleets = 200;
    Random random(2);
    std::lognormal_distribution<double> machine(0, 0.05);
    for (const std::size_t size : {6U, 20U, 100U}) {
        Fleet fleet = quiet_fleet(size);
        int remarked = 0;
        for (int copy = 0; copy < fleets; ++copy) {
            for (FleetMember& member : fleet) {
                for (const char* id : {"a/launch", "b/kernel", "b/rate"}) {
                    metric_in(member.state.latest->summary, id).values = about(1e5 * machine(random));
                }
            }
            remarked += fleet::peer_remarks(fleet).front().key ? 1 : 0;
        }
        RecordProperty("remarked_of_" + std::to_string(size), remarked);
        EXPECT_LE(remarked, 0.08 * fleets) << size;
    }
}

}  // namespace
}  // namespace tickproof::fleet_test
