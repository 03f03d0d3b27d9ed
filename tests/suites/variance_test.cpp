#include "suites/simulated_series.hpp"

namespace tickproof::simulation {
namespace {

TEST(Variance, AQuietDeviceHasNoLimit) {
    const SimulatedSeries series("variance");
    for (const Finding& finding : series.judge()) {
        EXPECT_EQ(finding.verdict, finding.id == "fixed/clock" ? Grade::not_measured : Grade::trusted)
            << finding.id;
    }
    EXPECT_NEAR(series.finding("within").value.value_or(0), 0.5, 0.05);
    EXPECT_EQ(series.finding("modes").value, 1);
    EXPECT_EQ(series.finding("compute/processes").value, 3);
}

TEST(Variance, TheClockIsCyclesOverTimeWithoutTheBias) {
    SimulatedSeries series("variance", [](SimulatedLaunch& launch) { launch.kernel_ns += 5000; });
    for (Trial& trial : series.run.trials) {
        for (const Sample& sample : trial.samples) {
            trial.series["cycles"].push_back(
                30 + 2 * series.run.manifest.jobs[trial.job].timing.variants[sample.variant].size);
        }
    }
    EXPECT_NEAR(series.finding("fixed/clock").value.value(), 2000, 10);
}

TEST(Variance, NamesAPairOfModesEvenWithABrokenTimer) {
    SimulatedSeries series("variance", [](SimulatedLaunch& launch) {
        launch.kernel_ns *= uniform(launch.random) < 0.3 ? 1.2 : 1;
    });
    EXPECT_EQ(series.finding("modes").value, 2);
    EXPECT_EQ(series.finding("modes").verdict, Grade::limited);
    series.break_event_timer();
    EXPECT_EQ(series.finding("modes").value, 2);
}

TEST(Variance, ACoarseEventTimerGivesWayToTheHostClock) {
    SimulatedSeries series("variance");
    for (Trial& trial : series.run.trials) {
        for (Sample& sample : trial.samples) {
            for (auto& stamp : sample.stamps->values) {
                *stamp -= *stamp % 100'000;
            }
        }
    }
    EXPECT_EQ(series.finding("compute/processes").details.at("timer"), Detail("host time"));
    EXPECT_EQ(series.finding("modes").value, 1);
}

TEST(Variance, ProcessesThatDifferNeedMoreProcesses) {
    const SimulatedSeries series("variance", [](SimulatedLaunch& launch) {
        launch.kernel_ns *= launch.process % 2 == 0 ? 0.97 : 1.03;
    });
    EXPECT_NEAR(series.finding("between").value.value_or(0), 3.3, 0.2);
    EXPECT_EQ(series.finding("between").verdict, Grade::limited);
    EXPECT_NEAR(series.finding("compute/processes").value.value_or(0), 45, 5);
    EXPECT_EQ(series.finding("modes").value, 1);
}

TEST(Variance, AShortKernelNeedsMoreProcessesForTheSameNoise) {
    const SimulatedSeries series("variance", [](SimulatedLaunch& launch) {
        launch.kernel_ns += launch.process % 2 == 0 ? -600 : 600;
    });
    EXPECT_EQ(series.finding("compute/processes").value, 3);
    EXPECT_GT(series.finding("short/processes").value, 20);
}

TEST(Variance, NamesATailAndACorrelation) {
    const SimulatedSeries series("variance", [](SimulatedLaunch& launch) {
        launch.kernel_ns *= 1 + 0.02 * std::sin(static_cast<double>(launch.index) / 10);
        launch.kernel_ns *= launch.index % 40 == 0 ? 5 : 1;
    });
    EXPECT_NEAR(series.finding("tail").value.value_or(0), 5, 0.2);
    EXPECT_EQ(series.finding("tail").verdict, Grade::limited);
    EXPECT_EQ(series.finding("autocorrelation").verdict, Grade::limited);
}

TEST(Variance, CopesWithAbsentTrials) {
    expect_to_cope_with_absent_trials(SimulatedSeries("variance"));
}

}  // namespace
}  // namespace tickproof::simulation
