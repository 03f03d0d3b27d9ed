#include "runner/counting_passes.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

Reach reach_by_name(const Job& job) {
    if (job.name == "calibration") {
        return Reach::none;
    }
    return job.name == "host" ? Reach::host : Reach::device;
}

TEST(AssignPasses, TheFirstRidesAlongAndTheRestAreRepeats) {
    std::vector<Job> jobs{{.name = "plain", .processes = 6},
                          {.name = "own", .events = {"cs"}, .processes = 2}};
    const std::vector<Job> repeats = assign_passes(jobs, {{"r1"}, {"r2"}}, reach_by_name);
    EXPECT_EQ(jobs[0].events, Events{"r1"});
    EXPECT_EQ(jobs[1].events, Events{"cs"});
    std::vector<std::tuple<std::string, Events, int, bool>> found;
    found.reserve(repeats.size());
    for (const Job& job : repeats) {
        found.emplace_back(job.name, job.events, job.processes, job.counting_pass);
    }
    EXPECT_EQ(found, (decltype(found){
                         {"plain", {"r2"}, 3, true}, {"own", {"r1"}, 2, true}, {"own", {"r2"}, 2, true}}));
}

TEST(AssignPasses, GpuEventsAreOnlyInRepeatsOfDeviceJobs) {
    std::vector<Job> jobs{{.name = "host"}, {.name = "device"}, {.name = "calibration"}};
    const std::vector<Job> repeats = assign_passes(jobs, {{"gpu-cycles"}}, reach_by_name);
    EXPECT_TRUE(jobs[0].events.empty() && jobs[1].events.empty());
    ASSERT_EQ(repeats.size(), 1U);
    EXPECT_EQ(repeats[0].name, "device");
}

}  // namespace
}  // namespace tickproof
