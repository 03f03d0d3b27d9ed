#include <gtest/gtest.h>

#include <functional>

#include "judge/series/modes.hpp"
#include "judge/series/recurrence.hpp"
#include "judge/series/steady_state.hpp"
#include "stats/simulation.hpp"

namespace tickproof::simulation {
namespace {

using Factor = std::function<double(double run)>;

std::vector<double> shaped(std::vector<double> values, const Factor& factor) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] *= factor(static_cast<double>(i));
    }
    return values;
}

struct ShapeCase {
    std::string name;
    SeriesClass kind;
    Factor factor;
};

const std::vector<ShapeCase> shape_cases{
    {"flat", SeriesClass::flat, [](double) { return 1; }},
    {"step warm-up", SeriesClass::warmup, [](double run) { return run < 30 ? 1.5 : 1; }},
    {"decaying warm-up", SeriesClass::warmup, [](double run) { return 1 + std::exp(-run / 15); }},
    {"step slowdown", SeriesClass::slowdown, [](double run) { return run < 200 ? 1 : 1.3; }},
    {"gradual slowdown", SeriesClass::slowdown, [](double run) { return 1 + run / 800; }},
    {"wandering", SeriesClass::no_steady_state,
     [](double run) { return std::fmod(run, 200) < 100 ? 1 : 1.5; }},
};

TEST(SteadyState, NamesEachShapeUnderEachNoise) {
    for (const ShapeCase& shape : shape_cases) {
        for (const Noise noise : all_noises) {
            const std::string name = shape.name + ", " + label(noise);
            const double alone = rate("one series, " + name, 200, [&](Random& random) {
                return classify_series(shaped(timings(random, noise, 400), shape.factor))->kind == shape.kind;
            });
            const double together = rate("five processes, " + name, 100, [&](Random& random) {
                auto processes = replicates(random, noise, 5, 400);
                for (auto& series : processes) {
                    series = shaped(series, shape.factor);
                }
                return classify_replicates(processes)->kind == shape.kind;
            });
            EXPECT_GE(alone, 0.9) << name;
            EXPECT_GE(together, 0.95) << name;
        }
    }
}

TEST(SteadyState, ShortSeriesSeldomRaiseAnAlarm) {
    for (const Noise noise : all_noises) {
        const double flat = rate("30 runs, flat, " + label(noise), 500, [&](Random& random) {
            return classify_series(timings(random, noise, 30))->kind == SeriesClass::flat;
        });
        // Thirty strongly correlated runs are worth three independent ones, and really do drift.
        EXPECT_GE(flat, noise == Noise::correlated ? 0.8 : 0.9) << label(noise);
    }
}

TEST(SteadyState, CountsTheRunsToDiscard) {
    Random random(1);
    for (const double slow_runs : {1, 5, 30, 150}) {
        const auto series =
            shaped(timings(random, Noise::normal, 400), [&](double run) { return run < slow_runs ? 2 : 1; });
        EXPECT_NEAR(static_cast<double>(classify_series(series)->discard.value()), slow_runs + 1, 1);
    }
}

TEST(SteadyState, AnyShapeButFlatIsALimit) {
    const SeriesShape warm{SeriesClass::warmup, 30, 150, 100};
    const Finding finding = grade_shape("class", describe_shape("Timings", warm, "ns"), warm);
    EXPECT_EQ(finding.verdict, Grade::limited);
    EXPECT_EQ(finding.summary, "Timings warm up from 150 ns to 100 ns over 30 runs.");
    EXPECT_EQ(grade_shape("class", "", {}).verdict, Grade::trusted);
}

TEST(SteadyState, TwoSlightlySlowRunsAreNoWarmup) {
    std::vector series(400, 100.0);
    series[0] = series[1] = 108;
    EXPECT_EQ(classify_series(series)->kind, SeriesClass::flat);
}

TEST(SteadyState, ATrendInOneProcessIsNotTheDevices) {
    Random random(1);
    auto processes = replicates(random, Noise::normal, 5, 400);
    processes[0] = shaped(processes[0], [](double run) { return run < 50 ? 3 : 1; });
    EXPECT_EQ(classify_replicates(processes)->kind, SeriesClass::flat);
}

TEST(SteadyState, ASeriesThatKeepsFallingNeverSettles) {
    Random random(1);
    const auto shape = classify_series(
        shaped(timings(random, Noise::normal, 400), [](double run) { return 2 - run / 400; }));
    EXPECT_EQ(shape->kind, SeriesClass::no_steady_state);
    EXPECT_FALSE(shape->discard);
}

TEST(SteadyState, CopesWithShortAndConstantSeries) {
    EXPECT_FALSE(classify_series(std::vector(fewest_runs_to_classify - 1, 5.0)));
    EXPECT_FALSE(classify_replicates({}));
    for (std::size_t length = fewest_runs_to_classify; length < 60; ++length) {
        std::vector series(length, 5.0);
        EXPECT_EQ(classify_series(series)->kind, SeriesClass::flat);
        series[0] = 50;
        EXPECT_EQ(classify_series(series)->discard, 1);
    }
}

TEST(Modes, CountsTwoOnlyWhereThereAreTwo) {
    for (const Noise noise : all_noises) {
        const std::size_t expected = noise == Noise::bimodal ? 2 : 1;
        const double alone = rate("modes, one series, " + label(noise), 500, [&](Random& random) {
            return find_modes(timings(random, noise, 300)).size() == expected;
        });
        const double together = rate("modes, six processes, " + label(noise), 100, [&](Random& random) {
            return find_common_modes(replicates(random, noise, 6, 300)).size() == expected;
        });
        EXPECT_GE(alone, 0.97) << label(noise);
        EXPECT_GE(together, 0.99) << label(noise);
    }
}

TEST(Modes, GivesTheirPlacesAndShares) {
    Random random(1);
    const auto modes = find_modes(timings(random, Noise::bimodal, 3000));
    ASSERT_EQ(modes.size(), 2);
    EXPECT_NEAR(modes[1].centre / modes[0].centre, 1.3, 0.01);
    EXPECT_NEAR(modes[1].share, 0.3, 0.03);
}

TEST(Modes, SeveralAreALimitOnlyWhenMostProcessesShowThem) {
    const std::vector<TimingMode> one{{100, 1}};
    const std::vector<TimingMode> two{{100, 0.5}, {200, 0.5}};
    EXPECT_EQ(grade_modes("modes", common_modes({two, {}, two, one}), "ns").verdict, Grade::limited);
    EXPECT_EQ(grade_modes("modes", common_modes({one, {}, two, one}), "ns").verdict, Grade::trusted);
}

TEST(Modes, AStepIsNeitherTwoModesNorOneValue) {
    std::vector<double> stepped(120, 500);
    stepped.resize(200, 57'000);
    const std::vector<TimingMode> modes = find_modes(stepped);
    ASSERT_EQ(modes.size(), 1);
    EXPECT_TRUE(describe_modes(modes, "ns").starts_with("60% of the timings gather around 500 ns;"));
}

TEST(Modes, ATickThatDwarfsTheValuesLeavesOne) {
    EXPECT_EQ(find_modes(std::vector(40, 1e-320), 0.01).size(), 1);
}

TEST(Modes, TicksAndTrendsAreNotModes) {
    Random random(1);
    std::vector<double> ticks = timings(random, Noise::normal, 300, 4500);
    for (double& value : ticks) {
        value = 1000 * std::round(value / 1000);
    }
    EXPECT_EQ(find_modes(ticks).size(), 2);
    EXPECT_EQ(find_modes(ticks, 1000).size(), 1);
    const auto step = [](double run) { return run < 100 ? 2 : 1; };
    EXPECT_EQ(find_modes(shaped(timings(random, Noise::normal, 300), step)).size(), 1);
    EXPECT_TRUE(find_modes(std::vector(100, 0.0)).empty());
}

std::vector<double> with_stalls(Random& random, std::vector<double> values, std::size_t period,
                                std::size_t jitter, double height = 10) {
    for (std::size_t i = random() % period; i < values.size();
         i += period - jitter + random() % (2 * jitter + 1)) {
        values[i] += height * level_ns;
    }
    return values;
}

bool finds_only(Values series, double period) {
    const auto found = find_recurrences(series, level_ns / 2);
    return found.size() == 1 && same_period(found[0].period, period);
}

TEST(Recurrence, FindsAPeriodAndInventsNone) {
    for (const Noise noise : all_noises) {
        const double alarms = rate("period, none, " + label(noise), 300, [&](Random& random) {
            return !find_recurrences(timings(random, noise, 1400), level_ns / 2).empty();
        });
        EXPECT_LE(alarms, 0.01) << label(noise);
        for (const std::size_t jitter : {0, 3}) {
            const std::string name = "period 64, jitter " + std::to_string(jitter) + ", " + label(noise);
            const double found = rate(name, 200, [&](Random& random) {
                return finds_only(with_stalls(random, timings(random, noise, 1400), 64, jitter), 64);
            });
            // An inexact period among twice as many outliers of its own height is at the edge of detection.
            EXPECT_GE(found, noise == Noise::outliers && jitter > 0 ? 0.1 : 0.95) << name;
        }
    }
}

TEST(Recurrence, AStallExceedsItsShareItsTimeAndTwoTicks) {
    EXPECT_EQ(least_stall(std::vector{1e6}, launch_stall), 5e5);
    EXPECT_EQ(least_stall(std::vector{1e3}, launch_stall), 25e3);
    EXPECT_EQ(least_stall(std::vector{1e3}, launch_stall, 1e6), 2e6);
}

TEST(Recurrence, RisesAboveLesserOutliers) {
    const double found = rate("period 64, jitter 3, above the outliers", 200, [](Random& random) {
        return finds_only(with_stalls(random, timings(random, Noise::outliers, 1400), 64, 3, 100), 64);
    });
    EXPECT_GE(found, 0.95);
}

TEST(Recurrence, FindsShortAndLongPeriods) {
    Random random(1);
    for (const std::size_t period : {3, 4, 10, 100, 256}) {
        const auto series = with_stalls(random, timings(random, Noise::normal, 1400), period, 0);
        EXPECT_TRUE(finds_only(series, static_cast<double>(period))) << period;
    }
}

TEST(Recurrence, ANoisySpellIsNoPeriod) {
    const double alarms = rate("period, noisy spell", 300, [](Random& random) {
        const auto spell = [&](double run) {
            return run > 300 && run < 800 && uniform(random) < 0.2 ? 5 : 1;
        };
        return !find_recurrences(shaped(timings(random, Noise::normal, 1400), spell), level_ns / 2).empty();
    });
    EXPECT_LE(alarms, 0.01);
}

TEST(Recurrence, MustBeSeenByMostUnderBothConditions) {
    const std::vector<Recurrence> at_64{{64, 1}};
    const std::vector<Recurrence> at_20{{20, 1}};
    EXPECT_EQ(common_recurrence({at_64, at_64, {}}, {at_64, at_20, at_64})->period, 64);
    EXPECT_FALSE(common_recurrence({at_64, at_64}, {at_20, at_20}));
    EXPECT_FALSE(common_recurrence({at_64, at_64}, {at_64, {}}));
    EXPECT_FALSE(common_recurrence({at_64}, {}));
}

TEST(Series, AMillionSamplesAreJudgedLikeAFew) {
    Random random(1);
    const auto series = with_stalls(random, timings(random, Noise::outliers, 1'000'000), 64, 0);
    EXPECT_TRUE(finds_only(series, 64));
    EXPECT_EQ(find_modes(series).size(), 1);
    EXPECT_EQ(classify_series(series)->kind, SeriesClass::flat);
}

}  // namespace
}  // namespace tickproof::simulation
