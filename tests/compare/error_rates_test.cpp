// Noise of known kinds. benchmarks/comparison_rates.cpp does the same with the noise of real runs.
#include <gtest/gtest.h>

#include "made_runs.hpp"
#include "stats/simulation.hpp"

namespace tickproof::made_runs {
namespace {

using simulation::Noise;

// Processes vary by 3% or more, and the runs by half that. With the tolerance near zero, the test alone
// protects against an alarm.
JudgedRun noisy_run(Random& random, Noise noise, double slowdown = 1) {
    JudgedRun run = quiet_run();
    run.judgement.metrics.clear();
    for (int index = 0; index < 4; ++index) {
        const double level = (index == 0 ? slowdown : 1) * (1 + 0.015 * simulation::normal(random));
        // Far apart in a correlated series, as a run's processes are in time.
        const std::vector<double> series = simulation::timings(random, noise, 60, level);
        Metric& made =
            run.judgement.metrics.emplace_back(Metric{{.id = std::to_string(index), .gating = true}});
        for (std::size_t at = 0; at < series.size(); at += 10) {
            made.values.push_back(series[at]);
        }
    }
    return run;
}

double failing_share(Noise noise, std::size_t baselines, double slowdown, int attempts) {
    const std::string name = simulation::label(noise) + ", " + std::to_string(baselines) +
                             " against one, slowdown " + std::to_string(slowdown);
    return simulation::rate(name, attempts, [&](Random& random) {
        Side baseline(baselines);
        std::ranges::generate(baseline, [&] { return noisy_run(random, noise); });
        return compare(baseline, {noisy_run(random, noise, slowdown)}, {.tolerance = 1e-6}).result ==
               Result::fail;
    });
}

}  // namespace

TEST(ErrorRates, UnchangedRunsSeldomFail) {
    for (const std::size_t baselines : {1, 3}) {
        double sum = 0;
        for (const Noise noise : simulation::all_noises) {
            sum += failing_share(noise, baselines, 1, baselines == 1 ? 1000 : 200);
        }
        EXPECT_LE(sum / simulation::all_noises.size(), 0.002);
    }
}

TEST(ErrorRates, AChangeOfSevenDeviationsIsCaught) {
    EXPECT_GE(failing_share(Noise::normal, 1, 1.21, 300), 0.9);
}

}  // namespace tickproof::made_runs
