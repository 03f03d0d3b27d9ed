#include <gtest/gtest.h>

#include <algorithm>

#include "model/device.hpp"
#include "model/device_identity.hpp"
#include "runner/schedule.hpp"
#include "runner/shared_work.hpp"

namespace tickproof {
namespace {

std::vector<std::string> names_in(const Turn& turn, const Jobs& jobs, int first_index) {
    std::vector<std::string> names;
    for (const int index : turn.plan) {
        names.push_back(jobs.at(index - first_index).name);
    }
    return names;
}

TEST(Turns, TwinWorkersRunTheSharedJobsAlikeAndEitherMayGoFirst) {
    constexpr int workers = 40;
    const auto job = [](const char* name) { return Job{.name = name, .processes = workers}; };
    const std::vector<Jobs> sides{{job("a"), job("b"), job("c")}, {job("c"), job("own"), job("a"), job("b")}};
    const std::vector<int> first_indices{3, 7};
    Random random(1);
    const std::vector<Turn> turns = schedule_turns(sides, first_indices, random);
    ASSERT_EQ(turns.size(), 2 * workers);
    int baseline_first = 0;
    for (std::size_t at = 0; at < turns.size(); at += 2) {
        ASSERT_NE(turns[at].side, turns[at + 1].side);
        baseline_first += turns[at].side == 0 ? 1 : 0;
        const auto baseline = names_in(turns[at + turns[at].side], sides[0], first_indices[0]);
        auto candidate = names_in(turns[at + 1 - turns[at].side], sides[1], first_indices[1]);
        EXPECT_EQ(std::erase(candidate, "own"), 1);
        EXPECT_EQ(baseline.size(), 3);
        EXPECT_EQ(baseline, candidate);
    }
    EXPECT_GT(baseline_first, workers / 4);
    EXPECT_LT(baseline_first, 3 * workers / 4);
}

// One suite, whose calibration jobs took these times.
tickproof::Run calibrated_run(const std::vector<std::int64_t>& times_ns) {
    Run run{.manifest = {.plan = {.suites = {"suite"}}}};
    for (const std::int64_t time_ns : times_ns) {
        const auto index = static_cast<int>(run.trials.size());
        run.manifest.jobs.push_back({.name = std::to_string(index), .suite = "suite"});
        run.trials.push_back(
            {.job = index, .samples = {{.host_end_ns = 50 * time_ns}, {.host_end_ns = time_ns}}});
    }
    return run;
}

// The baseline plans a size of 1 and the candidate 2.
std::pair<int, int> shared_sizes(const std::vector<std::int64_t>& baseline_ns,
                                 const std::vector<std::int64_t>& candidate_ns) {
    const auto job = [](const char* name, int size) {
        return Job{.name = name, .workload = workload::Waiting{.steps = size}, .suite = "suite"};
    };
    Jobs baseline{job("both", 1), job("baseline's", 1)};
    Jobs candidate{job("both", 2), job("candidate's", 2)};
    const Run old_run = calibrated_run(baseline_ns);
    const Run new_run = calibrated_run(candidate_ns);
    share_work({&old_run, &new_run}, {&baseline, &candidate});
    EXPECT_EQ(baseline.back().workload.as<workload::Waiting>().steps, 1);
    EXPECT_EQ(candidate.back().workload.as<workload::Waiting>().steps, 2);
    return {baseline.front().workload.as<workload::Waiting>().steps,
            candidate.front().workload.as<workload::Waiting>().steps};
}

TEST(SharedWork, TheBaselineLeadsUnlessItsWorkCouldPassForAHang) {
    EXPECT_EQ(shared_sizes({1000}, {3000}), std::pair(1, 1));
    EXPECT_EQ(shared_sizes({1000}, {10}), std::pair(1, 1));
    EXPECT_EQ(shared_sizes({1000, 1000}, {1000, 500'000}), std::pair(2, 2));
}

TEST(SharedWork, EachKeepsItsOwnWhenNeitherPlanIsKnownToBeSafe) {
    EXPECT_EQ(shared_sizes({1000, 500'000}, {500'000, 1000}), std::pair(1, 2));
    EXPECT_EQ(shared_sizes({1000}, {}), std::pair(1, 2));
}

TEST(SameHardware, GoesByIdentifierBeforeName) {
    const Device card{.kind = DeviceKind::gpu, .name = "card", .pci_address = "0000:3b:00.0"};
    EXPECT_TRUE(
        same_hardware(card, {.kind = DeviceKind::gpu, .name = "renamed", .pci_address = "0000:3b:00.0"}));
    EXPECT_FALSE(
        same_hardware(card, {.kind = DeviceKind::gpu, .name = "card", .pci_address = "0000:af:00.0"}));
    EXPECT_FALSE(same_hardware(card, {.kind = DeviceKind::cpu, .name = "card"}));
    EXPECT_TRUE(same_hardware({.kind = DeviceKind::cpu, .name = "pthread"},
                              {.kind = DeviceKind::cpu, .name = "cpu"}));
}

}  // namespace
}  // namespace tickproof
