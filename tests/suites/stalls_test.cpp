#include "suites/simulated_series.hpp"

namespace tickproof::simulation {
namespace {

void stall_every_64th(SimulatedLaunch& launch) {
    launch.kernel_ns += launch.index % 64 == 5 ? 5e6 : 0;
}

// Like a scheduler that takes the CPU away for 2 ms in every 8.
void preempt_every_8_ms(SimulatedLaunch& launch) {
    const double into_cycle_ns = std::fmod(launch.now_ns, 8e6);
    launch.kernel_ns += into_cycle_ns > 6e6 ? 8e6 - into_cycle_ns : 0;
}

TEST(Stalls, RandomOutliersAreNoPeriod) {
    const SimulatedSeries series("stalls", [](SimulatedLaunch& launch) {
        launch.kernel_ns += uniform(launch.random) < 0.02 ? 1e6 : 0;
    });
    EXPECT_EQ(series.finding("period").verdict, Grade::trusted);
    EXPECT_FALSE(series.finding("period").value);
    EXPECT_EQ(series.finding("interference").verdict, Grade::trusted);
    EXPECT_EQ(series.finding("time_lost").verdict, Grade::limited);
}

TEST(Stalls, AQuietDeviceLosesNoTime) {
    EXPECT_EQ(SimulatedSeries("stalls").finding("time_lost").value, 0);
}

TEST(Stalls, NamesAPeriodEvenWithABrokenTimer) {
    SimulatedSeries series("stalls", stall_every_64th);
    const Finding period = series.finding("period");
    EXPECT_EQ(period.verdict, Grade::limited);
    EXPECT_EQ(period.value, 64);
    EXPECT_EQ(period.details.at("seen_in"), Detail("event time"));
    EXPECT_FALSE(series.finding("interference").value);

    series.break_event_timer();
    EXPECT_EQ(series.finding("period").value, 64);
    EXPECT_EQ(series.finding("period").details.at("seen_in"), Detail("host time"));
}

TEST(Stalls, FindsAGapThatOnlyALongQueueShows) {
    const Finding period =
        SimulatedSeries("stalls", [](SimulatedLaunch& launch) {
            launch.gap_ns += launch.job.timing.mode == Mode::batched && launch.index % 100 == 0 ? 3e5 : 0;
        }).finding("period");
    EXPECT_EQ(period.value, 100);
    EXPECT_EQ(period.details.at("queued"), Detail(true));
    EXPECT_EQ(period.details.at("memory"), Detail(false));
}

TEST(Stalls, ARecurrenceFixedInTimeIsInterference) {
    const SimulatedSeries series("stalls", preempt_every_8_ms);
    EXPECT_FALSE(series.finding("period").value);
    EXPECT_NEAR(series.finding("interference").value.value_or(0), 8e6, 2e5);
}

TEST(Stalls, OneKernelLengthProvesNothing) {
    SimulatedSeries series("stalls", stall_every_64th);
    std::erase_if(series.run.trials, [&](const Trial& trial) {
        return series.run.manifest.jobs.at(trial.job).name.ends_with("long");
    });
    EXPECT_EQ(series.finding("period").verdict, Grade::not_measured);
}

TEST(Stalls, CopesWithAbsentTrials) {
    expect_to_cope_with_absent_trials(SimulatedSeries("stalls"));
}

}  // namespace
}  // namespace tickproof::simulation
