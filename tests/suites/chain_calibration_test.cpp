#include "suite/chain_calibration.hpp"

#include <gtest/gtest.h>

#include "support/simulated_run.hpp"

namespace tickproof::simulation {
namespace {

// The simulated device takes 1 ns a step.
double step_ns_with_empty_launches_held_for(std::int64_t delay_ns) {
    const Job job = calibration_job();
    tickproof::Run run{{.jobs = {job}}, {SimulatedProcess({}, 0).run(job, 0)}};
    for (Sample& sample : run.trials.front().samples) {
        sample.host_end_ns += sample.variant == 0 ? delay_ns : 0;
    }
    return read_calibration(Readings(run, "", StampAudit{})).value().step_ns;
}

TEST(ChainCalibration, LeavesOutTheCostOfALaunch) {
    EXPECT_NEAR(step_ns_with_empty_launches_held_for(0), 1, 0.002);
}

TEST(ChainCalibration, StaysWithinAFactorOfTwoWhenLoadHoldsUpEveryEmptyLaunch) {
    for (const std::int64_t delay_ns : {millisecond, 8 * millisecond}) {
        EXPECT_NEAR(step_ns_with_empty_launches_held_for(delay_ns), 0.75, 0.25);
    }
}

}  // namespace
}  // namespace tickproof::simulation
