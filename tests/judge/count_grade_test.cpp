#include "judge/counts/count_grade.hpp"

#include <gtest/gtest.h>

#include <functional>

#include "stats/simulation.hpp"

namespace tickproof {
namespace {

// Three processes count each of five sizes four times.
std::vector<KnownWindow> windows_counting(const std::function<double(double)>& counter) {
    std::vector<KnownWindow> windows;
    for (int repeat = 0; repeat < 12; ++repeat) {
        for (const double expected : {1e3, 1e4, 1e5, 1e6, 1e7}) {
            windows.push_back(
                {repeat % 3, expected, 0.9 * expected, 1.1 * expected + 1e5, counter(expected)});
        }
    }
    return windows;
}

Finding finding_for(const std::vector<KnownWindow>& windows) {
    return grade_finding("id", {"branches:u", "branches", "No PMU.", "Use bare metal."},
                         grade_count(windows));
}

TEST(CountGrade, FindsTheOverheadAndTheLeastWorkOfAnExactCounter) {
    const auto windows = windows_counting([](double expected) { return expected + 500; });
    const GradedCount graded = grade_count(windows);
    EXPECT_EQ(graded.grade, CountGrade::exact);
    EXPECT_DOUBLE_EQ(graded.slope.value, 1);
    EXPECT_DOUBLE_EQ(graded.overhead->value, 500);
    EXPECT_EQ(graded.least_work, 1e5);
    EXPECT_EQ(finding_for(windows).verdict, Grade::trusted);
}

TEST(CountGrade, BiasAndNoiseAreLimits) {
    const auto biased = windows_counting([](double expected) { return 1.05 * expected; });
    EXPECT_EQ(grade_count(biased).grade, CountGrade::biased);
    EXPECT_NEAR(grade_count(biased).slope.value, 1.05, 1e-9);
    EXPECT_FALSE(grade_count(biased).least_work);

    Random random(1);
    const auto noisy = windows_counting(
        [&](double expected) { return expected * (0.95 + 0.1 * simulation::uniform(random)); });
    EXPECT_EQ(grade_count(noisy).grade, CountGrade::noisy);
    for (const auto& windows : {biased, noisy}) {
        EXPECT_EQ(finding_for(windows).verdict, Grade::limited);
        EXPECT_FALSE(finding_for(windows).fault);
    }
}

TEST(CountGrade, TheWorstWindowDecidesAMiscount) {
    auto windows = windows_counting([](double expected) { return expected; });
    *windows[4].counted *= 2;
    *windows[9].counted *= 16;
    EXPECT_EQ(grade_count(windows).outside, 2);
    EXPECT_EQ(grade_count(windows).worst->counted, 16e7);
    EXPECT_EQ(finding_for(windows).fault, Fault::miscount);
    EXPECT_FALSE(finding_for(windows).details.contains("least_work"));
}

TEST(CountGrade, OnlyWhatAMultiplexedCounterReallySawCanBeWrong) {
    auto windows = windows_counting([](double expected) { return expected; });
    windows[4].running_share = windows[9].running_share = 0.25;
    windows[4].counted = 3e7;
    windows[9].counted = 0;
    EXPECT_EQ(grade_count(windows).grade, CountGrade::multiplexed);
    windows[4].counted = 16e7;
    EXPECT_EQ(grade_count(windows).grade, CountGrade::wrong);
}

TEST(CountGrade, MissingIsNotZero) {
    const Finding finding = finding_for({{.expected = 1000, .least = 900}});
    EXPECT_EQ(finding.verdict, Grade::not_measured);
    EXPECT_EQ(finding.summary, "No PMU.");
    EXPECT_FALSE(finding.value);
    EXPECT_EQ(finding_for({{.expected = 1000, .least = 900, .counted = 0}}).fault, Fault::miscount);
}

}  // namespace
}  // namespace tickproof
