#include "judge/events/accuracy.hpp"

#include <gtest/gtest.h>

#include "judge/events/neighbours.hpp"

namespace tickproof {
namespace {

Ladder biased_ladder(double bias_ns) {
    Ladder ladder{.bias_ns = bias_ns};
    for (const double truth_ns : {1e3, 1e4, 1e5, 1e6, 1e7}) {
        ladder.rungs.push_back({{truth_ns + bias_ns}, {truth_ns}});
    }
    return ladder;
}

std::optional<Estimate> floor_of(const std::vector<Ladder>& ladders,
                                 Correction correction = Correction::none) {
    return shortest_within(error_curve(ladders, correction, 32), 0.01);
}

TEST(Accuracy, TheFloorIsAHundredBiasesOrOnceCorrectedFiftyTicks) {
    const std::vector ladders{biased_ladder(3900), biased_ladder(4000), biased_ladder(4100)};
    const Estimate raw = floor_of(ladders).value();
    EXPECT_NEAR(raw.value, 400'000, 200);
    EXPECT_LT(raw.interval.value()[0], 390'000);
    EXPECT_GT(raw.interval.value()[1], 410'000);
    EXPECT_NEAR(floor_of(ladders, Correction::subtract_bias).value().value, 1600, 1);
}

TEST(Accuracy, TheBiasIsTheChainsInterceptByStepsOrByItsOwnClock) {
    const Job job{.timing = {.variants = {{.size = 0}, {.size = 100}, {.size = 400}, {.size = 1600}}}};
    Trial trial;
    for (int variant = 0; variant < 4; ++variant) {
        // 500 ns of the kernel lie outside its steps, and its own clock sees them.
        const std::int64_t kernel_ns = 500 + 10 * job.timing.variants.at(variant).size;
        trial.samples.push_back({.variant = variant,
                                 .host_end_ns = variant == 0 ? 1 : 4000 + kernel_ns,
                                 .own_clock = OwnClock{0, static_cast<std::uint64_t>(2 * kernel_ns)}});
    }
    EXPECT_NEAR(chain_bias_ns({&job, &trial}, Channel::host), 4500, 0.01);
    EXPECT_NEAR(chain_bias_ns({&job, &trial}, Channel::host, {.by_own_clock = true}), 4000, 0.01);
    trial.samples.back().own_clock.reset();
    EXPECT_NEAR(chain_bias_ns({&job, &trial}, Channel::host, {.by_own_clock = true}), 4500, 0.01);
}

TEST(Accuracy, NothingIsClaimedBeyondWhatWasMeasured) {
    EXPECT_FALSE(floor_of({}));
    EXPECT_FALSE(floor_of({biased_ladder(1e6)}));
    EXPECT_FALSE(floor_of({biased_ladder(4000)}).value().interval);
    Ladder exact = biased_ladder(0);
    exact.rungs[0] = {};
    EXPECT_EQ(floor_of({exact}).value().value, 1e4);
}

TEST(Accuracy, OneBadDurationLiftsTheFloorAboveIt) {
    Ladder ladder = biased_ladder(0);
    ladder.rungs[3].reading_ns = {1.1e6};
    EXPECT_GT(floor_of({ladder}).value().value, 1e6);
}

// Batches of commands that usually read 100 ± 2.
NeighbourTally tally_of(const std::vector<double>& readings_ns, int batches = 10) {
    std::vector<BatchReading> batch;
    batch.reserve(readings_ns.size());
    for (const double reading_ns : readings_ns) {
        batch.push_back({.reading_ns = reading_ns, .usual_ns = 100, .spread_ns = 2, .least_ns = 50});
    }
    NeighbourTally tally;
    for (int index = 0; index < batches; ++index) {
        tally.add(batch);
    }
    return tally;
}

TEST(Neighbours, TimeThatMovesToEitherSideIsCredit) {
    EXPECT_TRUE(tally_of({5, 195, 100}).shows_credit());
    EXPECT_TRUE(tally_of({100, 195, 5}).shows_credit());
    EXPECT_TRUE(tally_of({5, 5, 290}).shows_credit());
    EXPECT_EQ(tally_of({5, 5, 290}).short_readings, 20);
}

TEST(Neighbours, LoadOrLossAloneIsNot) {
    EXPECT_FALSE(tally_of({100, 900, 100}).shows_credit());
    EXPECT_FALSE(tally_of({100, 5, 100, 900}).shows_credit());
    EXPECT_FALSE(tally_of({5, 5}).shows_credit());
    EXPECT_FALSE(tally_of({5, 195}, 2).shows_credit());
}

}  // namespace
}  // namespace tickproof
