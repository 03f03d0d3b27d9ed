#include "suites/simulated_series.hpp"

namespace tickproof::simulation {
namespace {

std::string class_of(const SimulatedSeries& series) {
    return std::get<std::string>(series.finding("class").details.at("class"));
}

SimulatedSeries with_startup_costs() {
    SimulatedSeries series("warmup");
    for (Trial& trial : series.run.trials) {
        const bool cold = series.run.manifest.jobs.at(trial.job).cold_caches;
        trial.series = {{"platform_ns", {1000}},
                        {"context_ns", {2000}},
                        {"build_ns", {cold ? 90'000 : 3000}},
                        {"first_launch_ns", {cold ? 7020 : 420}},
                        {"later_launch_ns", {20, 20, 900}},
                        {"written_launch_ns", {100, 100, 100}},
                        {"untouched_launch_ns", {600, 600, 600}}};
    }
    return series;
}

TEST(Warmup, ASteadyDeviceIsFlat) {
    const SimulatedSeries series("warmup");
    EXPECT_EQ(class_of(series), "flat");
    EXPECT_EQ(series.finding("class").verdict, Grade::trusted);
    EXPECT_EQ(series.finding("discard").value, 0);
    EXPECT_EQ(series.finding("wake").verdict, Grade::trusted);
}

TEST(Warmup, ASlowFirstLaunchIsDiscardedButIsNoTrend) {
    const SimulatedSeries series(
        "warmup", [](SimulatedLaunch& launch) { launch.kernel_ns *= launch.index == 0 ? 50 : 1; });
    EXPECT_EQ(class_of(series), "flat");
    EXPECT_EQ(series.finding("discard").value, 1);
}

TEST(Warmup, NamesAWarmupEvenWithABrokenTimer) {
    SimulatedSeries series("warmup",
                           [](SimulatedLaunch& launch) { launch.kernel_ns *= launch.index < 40 ? 2 : 1; });
    EXPECT_EQ(class_of(series), "warmup");
    EXPECT_EQ(series.finding("discard").value, 40);
    series.break_event_timer();
    EXPECT_EQ(series.finding("discard").value, 40);
}

TEST(Warmup, NoDiscardingCuresASlowdown) {
    const SimulatedSeries series("warmup", [](SimulatedLaunch& launch) {
        launch.kernel_ns *= 1 + static_cast<double>(launch.index) / 1000;
    });
    EXPECT_EQ(class_of(series), "slowdown");
    EXPECT_EQ(series.finding("discard").verdict, Grade::not_measured);
}

TEST(Warmup, MeasuresWakingAfterIdle) {
    const Finding wake = SimulatedSeries("warmup", [](SimulatedLaunch& launch) {
                             launch.kernel_ns += launch.variant.idle_ns > 10 * millisecond ? 80'000 : 0;
                         }).finding("wake");
    EXPECT_EQ(wake.verdict, Grade::limited);
    EXPECT_NEAR(wake.value.value_or(0), 80'000, 3000);
}

TEST(Warmup, SplitsTheFirstRunsCost) {
    const SimulatedSeries series = with_startup_costs();
    const std::map<std::string, double> expected{
        {"platform", 1000},    {"context", 2000},           {"build_cold", 90'000}, {"build_cached", 3000},
        {"first_launch", 400}, {"first_launch_cold", 7000}, {"allocation", 500},    {"startup", 6900}};
    for (const auto& [id, value] : expected) {
        EXPECT_EQ(series.finding(id).value, value) << id;
    }
}

TEST(Warmup, SaysWhenACostRestsOnOneProcess) {
    const SimulatedSeries series = with_startup_costs();
    EXPECT_EQ(series.finding("build_cold").verdict, Grade::limited);
    EXPECT_FALSE(series.finding("build_cold").interval);
    EXPECT_EQ(series.finding("build_cached").verdict, Grade::trusted);
    EXPECT_TRUE(series.finding("build_cached").interval);
}

TEST(Warmup, CopesWithAbsentTrials) {
    expect_to_cope_with_absent_trials(with_startup_costs());
}

}  // namespace
}  // namespace tickproof::simulation
