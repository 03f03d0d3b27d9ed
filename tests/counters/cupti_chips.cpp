// A program of its own, because it needs the stand-in for a card's sampler ahead of the toolkit's CUPTI.
#include <cuda.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "counters/gpu/counters.hpp"

namespace tickproof {
namespace {

using testing::HasSubstr;

struct Card {
    const char* chip = "GH100";
    int sysclk_mhz = 0;  // of a chip that has no trigger by time
    int refusal = 0;
    int mig = 0;
};

std::vector<Count> count_on(const Card& card, const std::vector<std::string>& events = gpu_event_aliases()) {
    setenv("STAND_IN_CHIP", card.chip, 1);
    setenv("STAND_IN_SYSCLK_MHZ", std::to_string(card.sysclk_mhz).c_str(), 1);
    setenv("STAND_IN_REFUSAL", std::to_string(card.refusal).c_str(), 1);
    setenv("STAND_IN_MIG", std::to_string(card.mig).c_str(), 1);
    const auto counters =
        open_gpu_counters(events, Device{.kind = DeviceKind::gpu, .pci_address = "0000:3b:00.0"});
    Trial trial;
    counters->start();
    counters->stop(trial);
    EXPECT_EQ(trial.counts.size(), events.size());
    return trial.counts;
}

void expect_all_counted(const Card& card) {
    for (const Count& count : count_on(card)) {
        EXPECT_GT(count.raw, 0) << card.chip << " " << count.event << ": " << count.reason;
    }
}

TEST(CuptiChips, EveryShortNameCountsInOnePass) {
    for (const char* chip : {"GA102", "AD102", "GH100"}) {
        expect_all_counted({chip});
    }
}

TEST(CuptiChips, BlackwellCountsUnderEitherNameForDram) {
    if (CUDA_VERSION < 12'080) {
        GTEST_SKIP() << "CUDA 12.8 is the first to know these chips";
    }
    for (const char* chip : {"GB100", "GB202", "GB206"}) {
        expect_all_counted({chip});
    }
    const auto counts = count_on({"GB202"}, {"dram__bytes_read.sum", "gpu-dram-read"});
    EXPECT_FALSE(counts.at(0).raw) << "a metric that the user spelt out is never replaced";
    EXPECT_THAT(counts.at(0).remedy, HasSubstr("dram__bytes_op_read.sum"));
    EXPECT_EQ(counts.at(1).unit, "B");
}

TEST(CuptiChips, TuringAndTheA100AreSampledByTheirSystemClockAtAnySpeed) {
    for (const Card& card : {Card{"TU104", 2100}, Card{"GA100", 1410}, Card{"GA100", 135}}) {
        expect_all_counted(card);
    }
}

TEST(CuptiChips, AChipWithoutDramCountersStillCountsTheRest) {
    const auto counts = count_on({"GA10B"}, {"gpu-dram-read", "gpu-instructions"});
    EXPECT_THAT(counts.at(0).reason, HasSubstr("cannot sample a metric named dram__bytes"));
    EXPECT_GT(counts.at(1).raw, 0);
}

TEST(CuptiChips, TheRemedyFitsTheRefusal) {
    const auto remedy = [](const Card& card) { return count_on(card, {"gpu-cycles"}).at(0).remedy; };
    constexpr int not_supported = 27;
    EXPECT_THAT(remedy({.refusal = 43}), HasSubstr("-mig 0"));
    EXPECT_THAT(remedy({.refusal = not_supported, .mig = 1}), HasSubstr("-mig 0"));
    EXPECT_THAT(remedy({.refusal = not_supported}), HasSubstr("other profiler"));
    EXPECT_THAT(remedy({.refusal = 35, .mig = 1}), HasSubstr("NVreg_RestrictProfilingToAdminUsers"));
    EXPECT_THAT(remedy({.refusal = 40}), HasSubstr("hypervisor"));
    EXPECT_THAT(remedy({.refusal = 41}), HasSubstr("confidential computing"));
}

}  // namespace
}  // namespace tickproof
