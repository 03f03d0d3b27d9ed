#include "runner/schedule.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "model/workloads.hpp"

namespace tickproof {
namespace {

TEST(Schedule, EachJobGetsItsProcessesAndNoWorkerRunsOneTwice) {
    constexpr int first_index = 5;
    Random random(1);
    for (int attempt = 0; attempt < 200; ++attempt) {
        std::vector<Job> jobs(random() % 8);
        for (Job& job : jobs) {
            job = {.processes = static_cast<int>(1 + random() % 9), .own_process = random() % 3 == 0};
        }
        std::vector<int> trials(jobs.size());
        for (const WorkerPlan& plan : schedule_round(jobs, first_index, random)) {
            EXPECT_FALSE(plan.empty());
            EXPECT_EQ(std::set(plan.begin(), plan.end()).size(), plan.size());
            for (const int index : plan) {
                ++trials.at(index - first_index);
                EXPECT_TRUE(!jobs[index - first_index].own_process || plan.size() == 1);
            }
        }
        for (std::size_t index = 0; index < jobs.size(); ++index) {
            EXPECT_EQ(trials[index], jobs[index].processes);
        }
    }
}

TEST(Schedule, ABlockWithItsOwnProcessSharesItWithNoOtherJob) {
    std::vector<Job> jobs(6, {.processes = 6, .own_process = true});
    jobs[0].own_process = false;
    jobs[2] = jobs[5] = {.block = "pair", .processes = 3, .own_process = true};
    Random random(1);
    std::multiset<std::set<int>> workers;
    for (const WorkerPlan& plan : schedule_round(jobs, 0, random)) {
        workers.emplace(plan.begin(), plan.end());
    }
    EXPECT_EQ(workers.count({2, 5}), 3);
    EXPECT_EQ(workers.size(), 3 + 4 * 6);
}

TEST(Schedule, AStartIsAlwaysFirstInItsProcessAndSharesItOnlyWithFullCaches) {
    std::vector<Job> jobs(6, {.processes = 6});
    // Such as one start, and its repeat under other counters.
    jobs[0] = jobs[1] = jobs[2] = {.workload = workload::Startup{}, .processes = 6, .own_process = true};
    jobs[2].cold_caches = true;
    Random random(1);
    const std::vector<WorkerPlan> plans = schedule_round(jobs, 0, random);
    EXPECT_EQ(plans.size(), 3 * 6);
    for (const WorkerPlan& plan : plans) {
        EXPECT_LE(plan.front(), 2);
        EXPECT_TRUE(std::all_of(plan.begin() + 1, plan.end(), [](int job) { return job > 2; }));
        EXPECT_TRUE(plan.front() != 2 || plan.size() == 1);
    }
}

TEST(Schedule, JobsThatMakeUserEventsComeLastInAnyOrder) {
    std::vector<Job> jobs(8, {.processes = 24});
    jobs[1].timing.mode = Mode::gated;
    jobs[4].workload = workload::CheapCalls{.user_events = true};
    jobs[5].workload = workload::CheapCalls{};
    Random random(1);
    std::set<WorkerPlan> endings;
    for (const WorkerPlan& plan : schedule_round(jobs, 0, random)) {
        endings.emplace(plan.end() - 2, plan.end());
    }
    EXPECT_EQ(endings, (std::set<WorkerPlan>{{1, 4}, {4, 1}}));
}

TEST(Schedule, ABlockRunsBackToBackInOneWorkerInAnyOrder) {
    std::vector<Job> jobs(8, {.processes = 6});
    jobs[2] = jobs[5] = {.block = "pair", .processes = 3};
    Random random(1);
    std::set<std::ptrdiff_t> distances;
    for (int attempt = 0; attempt < 20; ++attempt) {
        for (const WorkerPlan& plan : schedule_round(jobs, 0, random)) {
            ASSERT_EQ(std::ranges::count(plan, 2), std::ranges::count(plan, 5));
            distances.insert(std::ranges::find(plan, 2) - std::ranges::find(plan, 5));
        }
    }
    EXPECT_EQ(distances, (std::set<std::ptrdiff_t>{-1, 0, 1}));
}

TEST(Schedule, TheSeedDecidesTheOrderAndWorkersAreShared) {
    const auto scheduled = [](std::uint64_t seed) {
        Random random(seed);
        return schedule_round(std::vector<Job>(10, {.processes = 6}), 0, random);
    };
    EXPECT_EQ(scheduled(1), scheduled(1));
    EXPECT_NE(scheduled(1), scheduled(2));
    ASSERT_EQ(scheduled(1).size(), 6);
    EXPECT_NE(scheduled(1)[0], scheduled(1)[1]);
}

}  // namespace
}  // namespace tickproof
