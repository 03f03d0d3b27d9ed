#include "counters/host_clocks.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <atomic>

#include "model/error.hpp"
#include "model/units.hpp"
#include "system/affinity.hpp"

namespace tickproof {
namespace {

// Each read is 10 later than the one before, on any thread.
std::int64_t read_counting_clock() {
    static std::atomic<std::int64_t> now = 0;
    return now += 10;
}

TEST(ClockProbes, ABurstKeepsItsOneBackwardStep) {
    const HostClock slipping{"slipping", [] {
                                 static int reads = 0;
                                 return read_counting_clock() - (++reads > 500 ? 35 : 0);
                             }};
    EXPECT_EQ(read_burst(slipping, 1000).least_step, -25);
    EXPECT_EQ(read_burst(slipping, 1000).least_step, 10);
}

TEST(ClockProbes, ABracketHoldsItsReading) {
    const BracketedRead read = read_bracketed(find_host_clock("raw"));
    EXPECT_LE(read.before_ns, read.reading);
    EXPECT_LE(read.reading, read.after_ns);
}

TEST(ClockProbes, AnUnknownClockIsUnsupported) {
    EXPECT_THROW(find_host_clock("sundial"), Unsupported);
}

TEST(ClockProbes, HandOversShowAnOffsetInOneDirectionAndRestoreAffinity) {
    const std::vector<int> cpus = allowed_cpus();
    if (cpus.size() < 2) {
        GTEST_SKIP() << "needs two CPUs";
    }
    const HostClock skewed{"skewed", [] { return read_counting_clock() + 1000 * sched_getcpu(); }};
    const std::int64_t offset = 1000 * (cpus[1] - cpus[0]);
    const auto directions = hand_over_along(skewed, std::span(cpus).first(2), 20, 60 * second);
    ASSERT_EQ(directions.size(), 2U);
    EXPECT_EQ(directions[0].least_step, 10 + offset);
    EXPECT_EQ(directions[1].least_step, 10 - offset);
    EXPECT_EQ(directions[1].from_cpu, cpus[1]);
    EXPECT_EQ(directions[0].count + directions[1].count, 20);
    EXPECT_EQ(allowed_cpus(), cpus);
}

TEST(ClockProbes, HandOversStopAtTheBudgetEvenWhenThreadsShareACpu) {
    const std::vector<int> cpus(256, allowed_cpus().front());
    const auto directions = hand_over_along(find_host_clock("raw"), cpus, 1'000'000'000, 20 * millisecond);
    EXPECT_LE(directions.size(), 2U);
}

TEST(ClockProbes, NothingIsHandedToACpuThatCannotBeHad) {
    const std::vector<int> cpus{allowed_cpus().front(), 100'000};
    EXPECT_TRUE(hand_over_along(find_host_clock("raw"), cpus, 20, 60 * second).empty());
}

}  // namespace
}  // namespace tickproof
