#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "stats/estimate.hpp"

namespace tickproof {
namespace {

// The share of 2,000 seeded comparisons of ten pairs whose interval holds the true ratio of 2.
template <typename Draw>
double paired_coverage(Draw draw) {
    std::mt19937_64 random(1);
    double given = 0;
    double covered = 0;
    for (int repeat = 0; repeat < 2000; ++repeat) {
        std::vector<double> above;
        std::vector<double> below;
        for (int block = 0; block < 10; ++block) {
            above.push_back(draw(random, 2.0, block));
            below.push_back(draw(random, 1.0, block));
        }
        if (const auto ratio = paired_ratio(above, below); ratio && ratio->interval) {
            given += 1;
            covered += ratio->interval->front() <= 2 && 2 <= ratio->interval->back() ? 1 : 0;
        }
    }
    return covered / given;
}

TEST(PairedRatio, CoversTheTruthUnderDriftAndSkew) {
    EXPECT_NEAR(paired_coverage([](auto& random, double scale, int block) {
                    return scale * (1 + block) * std::lognormal_distribution(0.0, 0.2)(random);
                }),
                0.95, 0.02);
}

TEST(PairedRatio, CoversTheTruthForSmallCountsWithZeros) {
    EXPECT_NEAR(paired_coverage([](auto& random, double scale, int /*block*/) {
                    return std::poisson_distribution(2 * scale)(random);
                }),
                0.95, 0.03);
}

TEST(PairedRatio, GivesNothingOverZerosOrWithoutAPair) {
    const std::vector<double> some{1, 2, 3};
    EXPECT_FALSE(paired_ratio(some, std::vector<double>(3)));
    EXPECT_FALSE(paired_ratio(some, {}));
}

}  // namespace
}  // namespace tickproof
