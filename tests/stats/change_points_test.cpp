#include "stats/change_points.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>

#include "stats/made_series.hpp"
#include "stats/series_noise.hpp"

namespace tickproof::simulation {
namespace {

using Series = std::vector<double>;
using Steps = std::vector<std::size_t>;
using Source = std::function<Series(Random&)>;

Series stepped(Series values, std::size_t at, double size) {
    for (std::size_t index = at; index < values.size(); ++index) {
        values[index] += size;
    }
    return values;
}

Source gaussian(std::size_t count, double correlation = 0.5) {
    return [=](Random& random) { return wandering(random, count, correlation); };
}

template <typename Bend>
Source bent(Bend bend) {
    return [=](Random& random) {
        Series values = wandering(random, 100);
        std::ranges::transform(values, values.begin(), [&](double value) { return bend(value, random); });
        return values;
    };
}

bool placed(const Steps& found, std::size_t at) {
    return std::ranges::any_of(found, [&](std::size_t step) { return step + 2 >= at && step <= at + 2; });
}

double false_steps(const std::string& name, const Source& source, double chance = 0.05) {
    return rate("false steps, " + name, scaled(500),
                [&](Random& random) { return !find_change_points(source(random), chance).empty(); });
}

// The step is four standard deviations, up or down, ten values or more from either end.
double placed_steps(const std::string& name, const Source& source, double chance = 0.05) {
    return rate("placed steps, " + name, scaled(500), [&](Random& random) {
        const Series values = source(random);
        const std::size_t at = 10 + random() % (values.size() - 19);
        return placed(find_change_points(stepped(values, at, random() % 2 == 0 ? 4 : -4), chance), at);
    });
}

}  // namespace

TEST(ChangePoints, CorrelatedNightsSeldomGetOneAndAStepIsPlaced) {
    EXPECT_LE(false_steps("correlation 0.5", gaussian(100)), 0.05);
    EXPECT_GE(placed_steps("correlation 0.5", gaussian(100)), 0.95);
    for (const std::size_t at : {10, 90}) {
        EXPECT_GE(rate("placed steps, at " + std::to_string(at), scaled(500),
                       [&](Random& random) {
                           return placed(find_change_points(stepped(wandering(random, 100), at, 4), 0.05),
                                         at);
                       }),
                  0.95);
    }
}

TEST(ChangePoints, HoldUpUnderOtherNoise) {
    struct Case {
        std::string name;
        Source source;
        double most_false;
        double least_placed;
    };
    const std::vector<Case> cases{
        {"independent", gaussian(100, 0), 0.05, 0.95},
        {"correlation 0.8", gaussian(100, 0.8), 0.05, 0.9},
        {"20 nights", gaussian(20), 0.05, 0.8},
        {"365 nights", gaussian(365), 0.05, 0.95},
        {"skewed", bent([](double z, Random&) { return std::exp(0.5 * z) / 0.604; }), 0.07, 0.95},
        {"spiky", bent([](double z, Random& random) { return z + (uniform(random) < 0.03 ? 30 : 0); }), 0.05,
         0.95},
        {"ties", bent([](double z, Random&) { return 2 * std::round(z / 2); }), 0.05, 0.95}};
    for (const Case& one : cases) {
        EXPECT_LE(false_steps(one.name, one.source), one.most_false) << one.name;
        EXPECT_GE(placed_steps(one.name, one.source), one.least_placed) << one.name;
    }
}

TEST(ChangePoints, AChanceSharedAmongEightyMetricsIsKept) {
    EXPECT_LE(false_steps("one of 80", gaussian(100), 0.05 / 80), 0.002);
    EXPECT_GE(placed_steps("one of 80", gaussian(100), 0.05 / 80), 0.9);
}

TEST(ChangePoints, AStepAndItsRollbackDoNotHideEachOther) {
    EXPECT_GE(rate("both of two steps", scaled(500),
                   [](Random& random) {
                       const Steps found =
                           find_change_points(stepped(stepped(wandering(random, 100), 41, 4), 62, -4), 0.05);
                       return placed(found, 41) && placed(found, 62);
                   }),
              0.8);
}

TEST(ChangePoints, ASlopeIsSeldomCutIntoStairs) {
    EXPECT_LE(false_steps("slope",
                          [](Random& random) {
                              Series values = wandering(random, 100);
                              for (std::size_t at = 0; at < values.size(); ++at) {
                                  values[at] += 0.1 * static_cast<double>(at);
                              }
                              return values;
                          }),
              0.1);
}

TEST(ChangePoints, NeedNoNoise) {
    for (const std::size_t count : {0, 1, 9, 10, 100}) {
        EXPECT_EQ(find_change_points(Series(count, 0.1), 0.05), Steps{});
    }
    EXPECT_EQ(find_change_points(stepped(Series(100, 0.1), 37, 0.2), 0.05), Steps{37});
    EXPECT_EQ(find_change_points(stepped(Series(10, 1e18), 5, 1e12), 0.05), Steps{5});
    EXPECT_EQ(find_change_points(stepped(stepped(Series(100, 1), 50, 9), 52, -9), 0.05), Steps{});
}

TEST(ChangePoints, AHugeStepIsOneStepWhereverItFalls) {
    Random random(1);
    for (std::size_t at = 100; at < 110; ++at) {
        EXPECT_EQ(find_change_points(stepped(wandering(random, 365), at, 1000), 0.001), Steps{at});
    }
}

TEST(ChangePoints, ASmallStepShowsBesideAHugeOneInALongSeries) {
    Random random(1);
    const Steps found =
        find_change_points(stepped(stepped(wandering(random, 100'000), 30'001, 1000), 70'003, 4), 0.05);
    EXPECT_TRUE(found.size() == 2 && placed(found, 30'001) && placed(found, 70'003));
}

TEST(ChangePoints, TheOutliersOfARealSeriesAreNone) {
    const char* elsewhere = std::getenv("TICKPROOF_CASES");
    std::ifstream file(std::filesystem::path(elsewhere == nullptr ? CASES : elsewhere) /
                       "nightly-series.json");
    if (!file) {
        GTEST_SKIP() << "TICKPROOF_CASES names no folder with nightly-series.json";
    }
    Series values;
    char separator = 0;
    for (double value = 0; file >> separator >> value;) {
        values.push_back(value);
    }
    ASSERT_EQ(values.size(), 132);
    EXPECT_EQ(find_change_points(values, 0.05), Steps{});
    EXPECT_EQ(find_change_points(stepped(values, 60, 150), 0.05), Steps{60});
}

TEST(SeriesNoise, StepsSpikesAndSlopesLeaveItAlone) {
    const auto learnt = [](const Source& source) {
        Random random(1);
        Series variances(100);
        std::ranges::generate(variances, [&] { return learn_noise(source(random), 0, {}).value().variance; });
        return median(variances);
    };
    EXPECT_NEAR(learnt(gaussian(100)), 1, 0.15);
    EXPECT_NEAR(learnt(gaussian(100, 0.8)), 0.8, 0.2);
    EXPECT_NEAR(learnt([](Random& random) { return stepped(wandering(random, 100), 50, 6); }), 1, 0.15);
    EXPECT_NEAR(learnt([](Random& random) { return stepped(wandering(random, 100), 97, 20); }), 1, 0.15);
    EXPECT_NEAR(learnt(bent([](double z, Random& random) { return z + (uniform(random) < 0.03 ? 30 : 0); })),
                1, 0.2);
    EXPECT_NEAR(
        learnt(bent([level = std::make_shared<double>()](double z, Random&) { return z + (*level += 0.2); })),
        1, 0.2);
    EXPECT_FALSE(learn_noise(Series{1, 2, 3, 4}, 0, {}));
    EXPECT_FALSE(learn_noise(Series{1, 2, 3, 4, 5}, 0, Steps{2}));
}

}  // namespace tickproof::simulation
