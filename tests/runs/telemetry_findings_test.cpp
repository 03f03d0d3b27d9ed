#include "runs/judge/telemetry_findings.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

// Forty samples, with a reading after every tenth.
Run run_with_throttles(const std::vector<std::optional<unsigned>>& throttles) {
    Run run{.manifest = {.device = {.kind = DeviceKind::gpu}, .jobs = {{.suite = "timers"}}}, .trials = {{}}};
    for (std::int64_t index = 0; index < 40; ++index) {
        run.trials[0].samples.push_back({.host_begin_ns = 100 * index, .host_end_ns = 100 * index + 50});
        if (index % 10 == 9) {
            run.trials[0].telemetry.push_back(
                {.time_ns = 100 * index + 60, .clock_mhz = 1980, .throttles = throttles.at(index / 10)});
        }
    }
    return run;
}

TEST(TelemetryFindings, LabelsTheSamplesOnBothSidesOfAThrottledReading) {
    const Finding finding =
        judge_telemetry(run_with_throttles({0, throttle_bit(Throttle::thermal), 0, 0})).at(0);
    EXPECT_EQ(finding.verdict, Grade::limited);
    EXPECT_EQ(finding.value, 20);
    EXPECT_NE(finding.summary.find("thermal"), std::string::npos);
    EXPECT_EQ(std::get<SeriesPlot>(finding.figures.at(0).body).panels.size(), 2);
}

TEST(TelemetryFindings, StaysQuietOnACoolCard) {
    EXPECT_EQ(judge_telemetry(run_with_throttles({0, 0, 0, 0})).at(0).verdict, Grade::trusted);
}

TEST(TelemetryFindings, DoesNotPassWhatTheDriverDoesNotReport) {
    EXPECT_EQ(judge_telemetry(run_with_throttles({{}, {}, {}, {}})).at(0).verdict, Grade::not_measured);
}

}  // namespace
}  // namespace tickproof
