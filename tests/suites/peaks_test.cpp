#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "judge/events/stamp_audit.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::peaks {
namespace {

// 1,000 GB/s and 20,000 GFLOP/s with vectors of 4 in groups of 256, and less with any other.
struct SimulatedCard {
    double cache_bytes = 32 * mebibyte;
    double tuning_luck = 1;
    bool events_trusted = true;
    std::string lacks;  // jobs whose name ends so give no trial
};

double peak_launch_time_ns(const SimulatedCard& card, const Job& job, int variant) {
    if (job.workload.lists.empty()) {
        return 1e7;
    }
    const auto setting = [&](const char* list) { return job.workload.lists.at(list).at(variant); };
    const double efficiency = (setting("width") == 4 && setting("group") == 256 ? 1 : 0.7) *
                              (job.round == 0 ? card.tuning_luck : 1);
    if (job.workload.name == "read_rate") {
        return std::exp2(setting("total")) /
               (std::exp2(setting("footprint")) <= card.cache_bytes ? 3000 : 1000) / efficiency;
    }
    const double busy_items = std::max(setting("items"), 100 * 256);
    return 2 * static_cast<double>(job.workload.as<workload::ArithmeticRate>().multiply_adds) * busy_items /
           20'000 / efficiency;
}

std::map<std::string, Finding> judge_peaks(const SimulatedCard& card) {
    tickproof::Run run{.manifest = {.device = {.kind = DeviceKind::gpu,
                                               .compute_units = 100,
                                               .memory_bytes = 80 * gibibyte,
                                               .max_buffer_bytes = 20 * gibibyte}}};
    const StampAudit audit =
        card.events_trusted ? StampAudit{.suites = {{"peaks", {.checked = 1}}}} : StampAudit{};
    for (const int round : {0, 1}) {
        for (Job& job : find_suite("peaks").plan({round, find_profile("quick"), Readings(run, "", audit)})) {
            job.round = round;
            Trial trial{.job = static_cast<int>(run.manifest.jobs.size())};
            for (int variant = 0; variant < std::ssize(job.timing.variants); ++variant) {
                const std::int64_t ns = std::llround(peak_launch_time_ns(card, job, variant));
                const std::uint64_t end = card.events_trusted ? 1 + ns : 2;
                trial.samples.push_back(
                    {.variant = variant, .host_end_ns = ns + 20'000, .stamps = Stamps{{1, 1, 1, end}}});
                trial.series["group"].push_back(
                    job.workload.lists.empty() ? 0 : job.workload.lists.at("group").at(variant));
            }
            run.trials.insert(run.trials.end(),
                              !card.lacks.empty() && job.name.ends_with(card.lacks) ? 0 : job.processes,
                              trial);
            run.manifest.jobs.push_back(job);
        }
    }
    std::map<std::string, Finding> found;
    for (const Finding& finding : find_suite("peaks").judge(Readings(run, "", audit))) {
        found[finding.id] = finding;
    }
    return found;
}

TEST(Peaks, FindsTheBestSettingsAndReportsFreshReadingsNotTheTuningsLuck) {
    const auto found = judge_peaks({.tuning_luck = 1.2});
    EXPECT_NEAR(found.at("bandwidth").value.value(), 1000, 1);
    EXPECT_EQ(found.at("bandwidth").verdict, Grade::trusted);
    EXPECT_NEAR(found.at("fp32").value.value(), 20'000, 20);
    EXPECT_EQ(found.at("fp32").details.at("vector_width"), Detail(4.0));
    EXPECT_EQ(found.at("fp32").details.at("work_group_size"), Detail(256.0));
    EXPECT_EQ(found.at("cache").value, 32 * mebibyte);
    EXPECT_EQ(found.at("scaling").value, 100);
    EXPECT_NEAR(found.at("roofline").value.value(), 20, 0.1);
}

TEST(Peaks, ABufferUnderEightTimesTheCacheLimitsTheBandwidth) {
    EXPECT_EQ(judge_peaks({.cache_bytes = gibibyte}).at("bandwidth").verdict, Grade::limited);
}

TEST(Peaks, ABrokenEventTimerGivesWayToHostTime) {
    const Finding bandwidth = judge_peaks({.events_trusted = false}).at("bandwidth");
    EXPECT_NEAR(bandwidth.value.value(), 995, 1);
    EXPECT_NE(bandwidth.summary.find("host time"), std::string::npos);
}

TEST(Peaks, WhatIsMissingIsNotMeasuredAndTheRestStands) {
    const auto without_fp64 = judge_peaks({.lacks = "fp64"});
    EXPECT_EQ(without_fp64.at("fp64").verdict, Grade::not_measured);
    EXPECT_TRUE(without_fp64.at("roofline").value);
    EXPECT_EQ(judge_peaks({.lacks = "bandwidth"}).at("roofline").verdict, Grade::not_measured);
    EXPECT_EQ(judge_peaks({.lacks = "fp32"}).at("scaling").verdict, Grade::not_measured);
}

}  // namespace
}  // namespace tickproof::suites::peaks
