#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "counters/gpu/counters.hpp"

namespace tickproof {
namespace {

using SampledIntervals = std::vector<std::vector<double>>;

struct RecordedSampler : PmSampler {
    SampledIntervals intervals;
    void start() override {}
    SampledIntervals stop() override { return intervals; }
};

std::vector<Count> one_window(const std::unique_ptr<Instrument>& counters) {
    Trial trial;
    counters->start();
    counters->stop(trial);
    return trial.counts;
}

OpenSampler replaying(const SampledIntervals& intervals, std::vector<std::string>* asked = nullptr) {
    return [=](const std::vector<std::string>& metrics) {
        if (asked != nullptr) {
            *asked = metrics;
        }
        auto sampler = std::make_unique<RecordedSampler>();
        sampler->intervals = intervals;
        return sampler;
    };
}

TEST(GpuCounters, AddsCountsAndAveragesRatios) {
    std::vector<std::string> asked;
    const auto counts =
        one_window(count_with_sampler({"GPU-dram-read", "sm__ctas_launched", "lts__t_sector_hit_rate.pct"},
                                      replaying({{4096, 1, 50}, {0, 0, NAN}, {1024, 2, 75.5}}, &asked)));
    EXPECT_EQ(asked, (std::vector<std::string>{"dram__bytes_read.sum", "sm__ctas_launched.sum",
                                               "lts__t_sector_hit_rate.pct"}));
    EXPECT_EQ(counts.at(0).event, "GPU-dram-read");
    EXPECT_EQ(counts.at(0).raw, 5120);
    EXPECT_EQ(counts.at(0).unit, "B");
    EXPECT_EQ(counts.at(1).raw, 3);
    EXPECT_DOUBLE_EQ(static_cast<double>(counts.at(2).raw.value()) * counts.at(2).scale, 62.75);
}

TEST(GpuCounters, APrefixKeepsItsCapitalsAndIsNoSuffix) {
    std::vector<std::string> asked;
    count_with_sampler({"LTS.TriageCompute.lts__t_sectors", "SM__Cycles_Active.AVG"}, replaying({}, &asked));
    EXPECT_EQ(asked,
              (std::vector<std::string>{"LTS.TriageCompute.lts__t_sectors.sum", "sm__cycles_active.avg"}));
}

std::unique_ptr<PmSampler> without_typos(const std::vector<std::string>& metrics) {
    const auto typo =
        std::ranges::find_if(metrics, [](const auto& name) { return name.starts_with("typo"); });
    if (typo != metrics.end()) {
        throw GpuCountersRefused(Obstacle::hardware, "no " + *typo, "Spell it.", *typo);
    }
    return replaying({{10, 20}})(metrics);
}

TEST(GpuCounters, AnUnknownMetricCostsOnlyItself) {
    const auto counts =
        one_window(count_with_sampler({"typo__a", "gpu-cycles", "typo__b", "gpu-dram-read"}, without_typos));
    EXPECT_FALSE(counts.at(0).raw || counts.at(2).raw);
    EXPECT_TRUE(counts.at(0).reason.ends_with("no typo__a.sum."));
    EXPECT_TRUE(counts.at(2).reason.ends_with("no typo__b.sum."));
    EXPECT_EQ(counts.at(1).raw, 10);
    EXPECT_EQ(counts.at(3).raw, 20);
    EXPECT_EQ(one_window(count_with_sampler({"typo__a"}, without_typos)).at(0).remedy, "Spell it.");
}

TEST(GpuCounters, ASamplerThatRecordedNothingIsNotZero) {
    EXPECT_FALSE(one_window(count_with_sampler({"gpu-instructions"}, replaying({}))).at(0).raw);
}

TEST(GpuCounters, ARefusalKeepsItsKindAndRemedy) {
    const Count count =
        one_window(count_with_sampler({"gpu-cycles"},
                                      [](const auto& /*metrics*/) -> std::unique_ptr<PmSampler> {
                                          throw GpuCountersRefused(Obstacle::permission, "not allowed",
                                                                   "Run as root.");
                                      }))
            .at(0);
    EXPECT_FALSE(count.raw);
    EXPECT_EQ(count.obstacle, Obstacle::permission);
    EXPECT_EQ(count.remedy, "Run as root.");
}

TEST(GpuCounters, ACpuDeviceHasNone) {
    EXPECT_EQ(one_window(open_gpu_counters({"gpu-cycles"}, Device{.kind = DeviceKind::cpu})).at(0).obstacle,
              Obstacle::hardware);
}

}  // namespace
}  // namespace tickproof
