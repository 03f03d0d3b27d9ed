#include <gmock/gmock.h>

#include "judge/counts/count_totals.hpp"
#include "model/error.hpp"
#include "support/counting.hpp"
#include "tools/gbench/launch_counters.hpp"

namespace tickproof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

double a_thousand(const FakePerf::Counter& /*counter*/) {
    return 1000;
}

class HybridCpu : public testing::Test {
protected:
    // A read takes as long as the work, so the outer group's window is twice the inner one's.
    HybridCpu() { machine.perf.read_ns = microsecond; }

    void spend_on_atom(double share) { machine.run_on({{"cpu_atom", share}, {"cpu_core", 1 - share}}); }

    CountTotal short_window(const std::string& event) {
        const auto counters = open_counters({event}, {}, machine.host());
        counters->start();
        machine.perf.advance(microsecond, a_thousand);
        Trial trial;
        counters->stop(trial);
        return total_of(trial.counts, event);
    }

    FakeMachine machine{FakeCpu::hybrid};
};

TEST_F(HybridCpu, NestedReadsAreNoMultiplexing) {
    for (const double on_atom : {0.0, 0.25, 1.0}) {
        spend_on_atom(on_atom);
        EXPECT_EQ(short_window("instructions").running_share, 1) << on_atom;
        EXPECT_EQ(short_window("instructions").value, 1000) << on_atom;
    }
}

TEST_F(HybridCpu, RealMultiplexingIsSeenOnEitherKindOfCore) {
    machine.perf.running_share = [](const FakePerf::Counter&) { return 0.5; };
    for (const double on_atom : {0.0, 0.5, 1.0}) {
        spend_on_atom(on_atom);
        EXPECT_EQ(short_window("instructions").running_share, 0.5) << on_atom;
        EXPECT_EQ(short_window("instructions").value, 1000) << on_atom;
    }
    spend_on_atom(0);
    EXPECT_EQ(short_window("fp-operations").running_share, 0.5);
    EXPECT_EQ(short_window("fp-operations").value, 1000);
}

TEST_F(HybridCpu, ABenchmarkCountsUnlessItIsMultiplexed) {
    const auto means = [&] {
        LaunchCounters counters("instructions", machine.host());
        counters.start();
        machine.perf.advance(microsecond, a_thousand);
        counters.stop();
        return counters.means();
    };
    EXPECT_THAT(means(), ElementsAre(Pair("instructions", 1000)));
    machine.perf.running_share = [](const FakePerf::Counter&) { return 0.5; };
    EXPECT_THROW(means(), Error);
}

TEST_F(HybridCpu, AnEventAskedOfOneKindOfCoreIsWholeWhereverTheRestRan) {
    spend_on_atom(0.25);
    for (const auto& [event, count] : {std::pair{"cpu_core/cycles/", 750}, {"cpu_atom/event=0xc0/", 250}}) {
        EXPECT_EQ(short_window(event).value, count);
        EXPECT_EQ(short_window(event).running_share, 1);
    }
}

TEST_F(HybridCpu, WorkOnCoresThatLackAnEventLeavesItUnmeasured) {
    EXPECT_EQ(short_window("fp-operations").value, 1000);
    EXPECT_EQ(short_window("fp-operations").running_share, 1);
    spend_on_atom(0.25);
    const CountTotal total = short_window("fp-operations");
    EXPECT_EQ(total.value, std::nullopt);
    EXPECT_THAT(total.reason, HasSubstr("cpu_atom"));
    EXPECT_THAT(total.remedy, HasSubstr("taskset -c 0-15"));
}

TEST_F(HybridCpu, TimingTheOtherKindOfCoreTakesNoCounterFromItsEvents) {
    Events events{"fp-operations"};
    for (int event = 1; event <= 6; ++event) {
        events.push_back(fmt::format("cpu_atom/event={}/", event));
    }
    spend_on_atom(1);
    EXPECT_EQ(total_of(count_on(machine, events), events.back()).running_share, 1);
}

TEST_F(HybridCpu, CountsOnTheKindThatIsOnline) {
    machine.take_offline("cpu_atom");
    for (const char* event : {"instructions", "r1c2", "cpu/event=0xc0/", "fp-operations"}) {
        EXPECT_EQ(short_window(event).value, 1000) << event;
    }
    EXPECT_THAT(short_window("cpu_atom/cycles/").reason, HasSubstr("online"));
    machine.perf.running_share = [](const FakePerf::Counter&) { return 0.5; };
    EXPECT_EQ(short_window("instructions").value, 1000);
}

TEST_F(HybridCpu, EfficiencyCoresAloneStillGetGenericEvents) {
    machine.take_offline("cpu_core");
    spend_on_atom(1);
    EXPECT_EQ(short_window("instructions").value, 1000);
    EXPECT_EQ(short_window("r1c2").value, 1000);
}

TEST(BigLittle, AnOlderKernelIsAskedByEachPmusOwnEvents) {
    FakeMachine machine(FakeCpu::big_little);
    machine.perf.takes_extended_types = false;
    machine.run_on({{"armv8_cortex_a55", 0.25}, {"armv8_cortex_a76", 0.75}});
    machine.set_paranoid(2);
    const auto counts =
        count_on(machine, {"cycles", "instructions", "branches:u", "L1-dcache-load-misses", "bus-cycles"},
                 [](const FakePerf::Counter& counter) { return 100 * counter.attributes.config; });
    EXPECT_EQ(total_of(counts, "cycles").value, 100 * 0x11);
    EXPECT_EQ(total_of(counts, "instructions").value, 100 * 0x8);
    EXPECT_EQ(total_of(counts, "branches:u").value, 100 * 0x21);
    EXPECT_EQ(total_of(counts, "L1-dcache-load-misses").value, 100 * 0x3);
    EXPECT_THAT(total_of(counts, "bus-cycles").reason, HasSubstr("no such event"));
}

TEST(ArmCores, ACommonEventThatTheyLackIsNoZero) {
    for (const FakeCpu cpu : {FakeCpu::arm, FakeCpu::big_little}) {
        FakeMachine machine(cpu);
        const auto counts = count_on(machine, {"r04", "cpu/event=0x4/", "r03", "r73"}, a_thousand);
        EXPECT_THAT(total_of(counts, "r04").reason, HasSubstr("no such event"));
        EXPECT_THAT(total_of(counts, "cpu/event=0x4/").reason, HasSubstr("no such event"));
        EXPECT_GT(total_of(counts, "r03").value, 0);
        EXPECT_GT(total_of(counts, "r73").value, 0);
    }
}

}  // namespace
}  // namespace tickproof
