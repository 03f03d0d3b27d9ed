#include <gtest/gtest.h>

#include "compare/made_runs.hpp"

namespace tickproof::about_sides_test {

TEST(ComparisonPage, OpensWithBothSides) {
    JudgedRun before = made_runs::quiet_run();
    before.manifest.started = "2027-03-01T02:00:00Z";
    before.manifest.device.driver_version = "580";
    before.manifest.jobs.resize(1);
    JudgedRun later = before;
    later.manifest.started = "2027-03-04T02:00:00Z";
    JudgedRun after = later;
    after.manifest.device.driver_version = "595";
    const Facts about = compare({before, later}, {after}, {}).about;
    EXPECT_EQ(about.at(0).second, "driver 580, 2 runs, 2027-03-01 to 2027-03-04");
    EXPECT_EQ(about.at(1).second, "driver 595, 1 run, 2027-03-04");
}

}  // namespace tickproof::about_sides_test
