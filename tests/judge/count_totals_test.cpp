#include "judge/counts/count_totals.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace tickproof {
namespace {

using WindowTotals = std::vector<CountTotal>;

TEST(CountTally, SumsTheWindowsOfARepeatAndNeverTakesAMissingOneForZero) {
    CountTally tally;
    tally.add(WindowTotals{{.value = 60}, {.value = 40, .running_share = 0.5}}, 10);
    tally.add(WindowTotals{{.value = 60}, {.reason = "No.", .obstacle = Obstacle::permission}});
    EXPECT_EQ(tally.values, std::vector{10.0});
    EXPECT_EQ(tally.missed, 1);
    EXPECT_TRUE(is_multiplexed(tally.running_share));
    EXPECT_EQ(gap_finding("id", "cycles", tally.gap).summary, "cycles was not measured (permission). No.");
}

TEST(CountTotal, OneKindOfCoreStoredWithoutTheOthersIsNotScaledUp) {
    const Count stored{.event = "fp", .raw = 60, .enabled_ns = 100, .running_ns = 50, .one_core_type = true};
    EXPECT_EQ(total_of({&stored, 1}, "fp").value, 60);
    EXPECT_EQ(total_of({&stored, 1}, "fp").running_share, 0.5);
}

TEST(CountTally, AHairUnderTheWholeTimeIsNoMultiplexing) {
    EXPECT_FALSE(is_multiplexed(0.9995));
    EXPECT_FALSE(is_multiplexed(99.90 / 100));
}

TEST(CountTally, OnlyEnergyThatStaysAtZeroIsDead) {
    EXPECT_TRUE((CountTally{.values = {0, 0}, .unit = "Joules"}.is_dead()));
    EXPECT_FALSE((CountTally{.values = {0, 1}, .unit = "Joules"}.is_dead()));
    EXPECT_FALSE((CountTally{.values = {0, 0}}.is_dead()));
}

}  // namespace
}  // namespace tickproof
