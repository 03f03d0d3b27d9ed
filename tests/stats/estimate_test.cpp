#include "stats/estimate.hpp"

#include <gtest/gtest.h>

#include "stats/line.hpp"
#include "stats/serial.hpp"
#include "stats/simulation.hpp"
#include "stats/spread.hpp"

namespace tickproof::simulation {
namespace {

Estimate estimate_medians(Replicates processes) {
    std::vector<double> medians;
    for (const Values samples : processes) {
        medians.push_back(median(samples));
    }
    return estimate(medians);
}

bool covers(const Estimate& result, double truth) {
    return result.interval->front() <= truth && truth <= result.interval->back();
}

TEST(Estimate, IntervalsCoverTheTruthNineteenTimesInTwenty) {
    for (const Noise noise : all_noises) {
        Random pilot(2);
        const double truth = median(timings(pilot, noise, 200'000));
        for (const std::size_t processes : {3, 6, 12}) {
            const std::string name = "coverage, " + label(noise) + ", processes " + std::to_string(processes);
            const double coverage = rate(name, 2000, [&](Random& random) {
                return covers(estimate_medians(replicates(random, noise, processes, 30)), truth);
            });
            EXPECT_GE(coverage, 0.93) << name;
            EXPECT_LE(coverage, 0.98) << name;
        }
    }
}

TEST(Estimate, PoolingTheSamplesOfAllProcessesWouldNot) {
    const double coverage = rate("coverage, pooled samples", 1000, [](Random& random) {
        std::vector<double> pooled;
        for (const auto& samples : replicates(random, Noise::correlated, 6, 30)) {
            pooled.insert(pooled.end(), samples.begin(), samples.end());
        }
        return covers(estimate(pooled), level_ns);
    });
    EXPECT_LT(coverage, 0.5);
}

TEST(Estimate, TooFewValuesGiveNoNumber) {
    const std::vector<double> one{5};
    EXPECT_TRUE(std::isnan(estimate({}).value));
    EXPECT_TRUE(std::isnan(estimate_positive({}).value));
    EXPECT_EQ(estimate_positive(one).value, 5);
    EXPECT_FALSE(estimate(one).interval);
    EXPECT_TRUE(std::isnan(robust_spread(one)));
    EXPECT_TRUE(std::isnan(trimmed_mean({}, 0.25)));
    EXPECT_TRUE(std::isnan(fit_line(std::vector{2.0, 2.0}, std::vector{1.0, 3.0}).slope));
}

TEST(Estimate, ValuesThatAreNotPositiveStayOnTheLinearScale) {
    EXPECT_EQ(estimate_positive(std::vector{-1.0, 0.0, 4.0}).value, 1);
}

TEST(Serial, EffectiveSizeFollowsTheCorrelation) {
    Random random(1);
    EXPECT_NEAR(effective_sample_size(timings(random, Noise::normal, 20'000)), 20'000, 2000);
    EXPECT_NEAR(effective_sample_size(timings(random, Noise::correlated, 18'000)), 2000, 400);
    std::vector<double> held;
    for (const double value : timings(random, Noise::normal, 500)) {
        held.insert(held.end(), 400, value);
    }
    EXPECT_NEAR(effective_sample_size(held), 500, 150);
    EXPECT_EQ(effective_sample_size(std::vector(10, 1.0)), 10);
}

TEST(Spread, SeparatesProcessesFromSamples) {
    Random random(1);
    const Spread spread = split_spread(replicates(random, Noise::correlated, 300, 400)).value();
    EXPECT_NEAR(spread.within, 0.03, 0.002);
    EXPECT_NEAR(spread.between, 0.02, 0.003);

    std::vector<std::vector<double>> alike(300);
    for (auto& samples : alike) {
        samples = timings(random, Noise::correlated, 400);
    }
    EXPECT_LT(split_spread(alike)->between, 0.003);
    EXPECT_FALSE(split_spread(Replicates(alike).first(1)));
}

TEST(Spread, FollowingThePlanGivesThePrecision) {
    Random random(1);
    const SamplingPlan plan =
        plan_sampling(*split_spread(replicates(random, Noise::correlated, 300, 400)), 0.01);
    std::vector<double> margins;
    for (int i = 0; i < 100; ++i) {
        const Estimate result =
            estimate_medians(replicates(random, Noise::correlated, plan.processes, plan.samples));
        margins.push_back(result.interval->back() / result.value - 1);
    }
    EXPECT_NEAR(median(margins), 0.01, 0.0015);
}

TEST(Spread, NoNoiseNeedsTheLeast) {
    const SamplingPlan plan = plan_sampling({.centre = 1}, 0.01);
    EXPECT_EQ(plan.processes, 3);
    EXPECT_EQ(plan.samples, 10);
}

}  // namespace
}  // namespace tickproof::simulation
