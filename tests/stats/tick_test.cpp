#include "stats/tick.hpp"

#include <gtest/gtest.h>

#include "stats/simulation.hpp"

namespace tickproof::simulation {
namespace {

using Differences = std::vector<std::int64_t>;

// Differences between two rounded readings of a clock, over durations spread evenly on a log scale.
Differences read_clock(Random& random, double step, double shortest, double longest, int count = 300) {
    const auto reading = [&](double time) { return std::llround(std::floor(time / step) * step); };
    Differences differences;
    for (int i = 0; i < count; ++i) {
        const double begin = 1e9 * uniform(random);
        const double duration = shortest * std::pow(longest / shortest, uniform(random));
        differences.push_back(reading(begin + duration) - reading(begin));
    }
    return differences;
}

struct ClockCase {
    double step;
    double shortest;
    double longest;
};

constexpr std::array<ClockCase, 16> clock_cases{{
    {32, 4200, 4300},
    {32, 30, 2e9},
    {32, 1e5, 1e8},
    {1e6, 2e4, 1e5},
    {1e6, 2e4, 1e9},
    {1000, 5e3, 1e5},
    {52.083, 20, 90},
    {52.083, 5000, 6000},
    {52.083, 30, 2e9},
    {41.667, 1e6, 1.01e6},
    {10.0002, 20, 45},
    {10.0002, 20, 1e9},
    {1, 20, 26},
    {1, 4200, 4300},
    {1, 30, 2e9},
    {1, 1e6, 1e8},
}};

TEST(Tick, FindsTheStepWithAndWithoutStrays) {
    for (const ClockCase& clock : clock_cases) {
        const auto name = testing::PrintToString(std::array{clock.step, clock.shortest, clock.longest});
        for (const bool strays : {false, true}) {
            const double found = rate("tick " + name, 50, [&](Random& random) {
                Differences differences = read_clock(random, clock.step, clock.shortest, clock.longest);
                if (strays) {
                    differences.insert(differences.end(), {-differences[0], -337'001, 7, 12'345, INT64_MIN});
                    differences[1] += 13;
                }
                return std::abs(find_tick(differences).value_or(0) / clock.step - 1) < 0.01;
            });
            EXPECT_GE(found, 0.98) << name << (strays ? " with strays" : "");
        }
    }
}

TEST(Tick, AWholeStepIsExact) {
    Random random(1);
    EXPECT_EQ(find_tick(read_clock(random, 32, 4000, 1e6, 20)), 32);
}

TEST(Tick, ToleratesOneNanosecondEitherWay) {
    Random random(1);
    Differences differences = read_clock(random, 10, 20, 60);
    for (std::int64_t& difference : differences) {
        difference += static_cast<std::int64_t>(random() % 3) - 1;
    }
    EXPECT_NEAR(find_tick(differences).value_or(0), 10, 0.2);
}

TEST(Tick, FindsACoarseClockThatSeldomMovesAndIsSlewed) {
    Differences differences(100'000, 0);
    differences.insert(differences.end(), {4'000'012, 3'999'987, 4'000'003, 4'000'040, 3'999'990});
    EXPECT_NEAR(find_tick(differences).value_or(0), 4e6, 100);
}

TEST(Tick, TheCostOfAReadIsNotATick) {
    Differences differences(500, 21);
    differences.insert(differences.end(), 300, 20);
    differences.insert(differences.end(), {22, 22, 23, 35, 42, 58, 170, 4021});
    EXPECT_EQ(find_tick(differences), 1);
}

TEST(Tick, IsEmptyWithoutEvidence) {
    EXPECT_FALSE(find_tick({}));
    EXPECT_FALSE(find_tick(Differences(100, 0)));
    EXPECT_FALSE(find_tick(Differences{64, 128}));
    EXPECT_FALSE(find_tick(Differences(100, 4224)));
}

}  // namespace
}  // namespace tickproof::simulation
