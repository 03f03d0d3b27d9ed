#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <set>
#include <vector>

#include "judge/events/stamp_faults.hpp"
#include "stats/simulation.hpp"
#include "support/simulated_clock.hpp"

namespace tickproof::simulation {
namespace {

constexpr std::size_t victim = 250;

// 500 commands of 1 µs to 3 ms, in batches of `depth`. Load delays any step by up to `load_ns`.
EventStream stream_on(const SimulatedClock& clock, std::uint64_t seed = 1, int depth = 1,
                      double load_ns = 0) {
    Random random(seed);
    const auto delay = [&] {
        return 1000 + 1000 * uniform(random) + (uniform(random) < 0.1 ? load_ns * uniform(random) : 0);
    };
    EventStream events;
    for (double host_ns = 1e6; events.size() < 500;) {
        double device_ns = host_ns;
        for (int command = 0; command < depth; ++command) {
            const double begin_ns = host_ns += delay();
            const double queued_ns = host_ns += delay();
            const double start_ns = std::max(device_ns, queued_ns) + delay();
            const double work_ns = 1000 * std::pow(3000, uniform(random));
            device_ns = start_ns + work_ns + delay();
            events.push_back({.stamps = {{clock.at(queued_ns), clock.at(queued_ns + 500), clock.at(start_ns),
                                          clock.at(device_ns)}},
                              .host_ns = {{std::llround(begin_ns), 0}},
                              .in_order_queue = 0,
                              .own_clock_ns = work_ns,
                              .floor_ns = work_ns / 4});
        }
        host_ns = device_ns + delay();
        for (ObservedEvent& event : std::span(events).last(depth)) {
            (*event.host_ns)[1] = std::llround(host_ns);
        }
    }
    return events;
}

StampVerdict verdict_on(const EventStream& events, double tick_ns = 32) {
    Ticks ticks{.claimed_ns = 1000};
    ticks.ns.fill(tick_ns + 1);
    return find_stamp_faults({&events, 1}, ticks);
}

void expect_only(Fault fault, const EventStream& events) {
    std::set<std::string_view> names;
    for (const Violation& violation : verdict_on(events).violations) {
        names.insert(name_of(violation.fault));
        EXPECT_FALSE(violation.evidence.empty());
    }
    EXPECT_EQ(names, std::set{name_of(fault)});
}

void expect_one(Fault fault, const std::function<void(ObservedEvent&)>& damage) {
    EventStream events = stream_on({});
    damage(events[victim]);
    expect_only(fault, events);
    const StampVerdict verdict = verdict_on(events);
    ASSERT_EQ(verdict.violations.size(), 1);
    EXPECT_EQ(verdict.violations[0].event, victim);
}

void restamp(std::span<ObservedEvent> events, const std::function<std::uint64_t(std::uint64_t)>& change) {
    for (ObservedEvent& event : events) {
        for (auto& value : event.stamps.values) {
            value = value ? std::optional(change(*value)) : std::nullopt;
        }
    }
}

std::vector<Bracketed> brackets_of(const EventStream& events) {
    std::vector<Bracketed> readings;
    std::ranges::transform(events, std::back_inserter(readings), &ObservedEvent::bracketed);
    return readings;
}

// As CUDA gives them.
EventStream without_stamps(EventStream events) {
    for (ObservedEvent& event : events) {
        event.bare_duration_ns = std::llround(event.duration_ns());
        event.stampless = true;
        event.stamps = {};
    }
    return events;
}

TEST(BareDurations, OfHealthyClocksStayQuietUnderLoad) {
    Random random(8);
    for (const double tick_ns : {1.0, 32.0, 1024.0}) {
        for (int attempt = 0; attempt < 24; ++attempt) {
            const EventStream events = without_stamps(
                stream_on({tick_ns}, random(), 1 + attempt % 3 * 7, std::pow(10, 8 * uniform(random))));
            EXPECT_TRUE(verdict_on(events, tick_ns).violations.empty());
        }
    }
}

TEST(BareDurations, NameEachFaultThatNeedsNoStamp) {
    const auto expect = [](Fault fault,
                           const std::function<std::optional<std::int64_t>(std::int64_t)>& change) {
        EventStream events = without_stamps(stream_on({}));
        events[victim].bare_duration_ns = change(*events[victim].bare_duration_ns);
        expect_only(fault, events);
    };
    expect(Fault::missing, [](std::int64_t /*duration*/) { return std::nullopt; });
    expect(Fault::missing, [](std::int64_t /*duration*/) { return 0; });
    expect(Fault::order, [](std::int64_t duration) { return -duration; });
    expect(Fault::wrap, [](std::int64_t duration) { return duration - (1LL << 32); });
    expect(Fault::impossible, [](std::int64_t duration) { return duration + 1'000'000; });
    expect(Fault::impossible, [](std::int64_t /*duration*/) { return 100; });
}

// Each of these fits within the host's wait by itself.
TEST(BareDurations, OfABatchMustFitItsWaitTogether) {
    EventStream events = without_stamps(stream_on({}, 1, 8));
    for (ObservedEvent& event : std::span(events).subspan(8, 8)) {
        event.bare_duration_ns = std::llround(event.host_wait_ns());
    }
    expect_only(Fault::impossible, events);
}

TEST(BareDurations, ShowTheirTickAndNotTheLengthOfSteadyWork) {
    Random random(9);
    for (const std::int64_t tick_ns : {32, 1024}) {
        for (int attempt = 0; attempt < 50; ++attempt) {
            EventStream events(3 + random() % 200, {.stampless = true});
            for (ObservedEvent& event : events) {
                const auto work_ns =
                    static_cast<std::int64_t>((10'240 << random() % 4) + random() % (2 * tick_ns));
                event.bare_duration_ns = work_ns / tick_ns * tick_ns;
            }
            const std::optional<double> seen_ns = seen_tick(events, Stamp::end).tick_ns;
            EXPECT_TRUE(events.size() < 30 || seen_ns) << events.size();
            EXPECT_TRUE(events.size() < 8 || std::abs(seen_ns.value_or(tick_ns) - tick_ns) < 1) << *seen_ns;
        }
    }
}

TEST(StampFaults, HealthyClocksStayQuietUnderLoadAndDrift) {
    Random random(7);
    for (const double tick_ns : {1.0, 32.0, 52.083, 83.333, 1024.0, 1e6, 15.625e6}) {
        for (int attempt = 0; attempt < 24; ++attempt) {
            const SimulatedClock clock{tick_ns, 1 + 0.0018 * (uniform(random) - 0.5)};
            const double load_ns = std::pow(10, 8 * uniform(random));
            const StampVerdict verdict =
                verdict_on(stream_on(clock, random(), 1 + attempt % 3 * 7, load_ns), tick_ns);
            ASSERT_TRUE(verdict.violations.empty()) << tick_ns << ": " << verdict.violations[0].evidence;
            ASSERT_EQ(verdict.rates.size(), 1);
            EXPECT_LE(verdict.rates[0].low, clock.rate);
            EXPECT_GE(verdict.rates[0].high, clock.rate);
        }
    }
}

TEST(StampFaults, CrossingTheSignBitIsNoFault) {
    EXPECT_TRUE(verdict_on(stream_on({.origin = (1ULL << 63) - 100'000'000})).violations.empty());
}

TEST(StampFaults, OneBadEventIn500IsFoundAndNamed) {
    using enum Stamp;
    expect_one(Fault::order, [](auto& event) { std::swap(event.stamps[start], event.stamps[end]); });
    expect_one(Fault::order, [](auto& event) { event.stamps[submit] = *event.stamps[start] + 100; });
    expect_one(Fault::missing, [](auto& event) { event.stamps[submit].reset(); });
    expect_one(Fault::missing, [](auto& event) { event.stamps[queued] = 0; });
    expect_one(Fault::missing, [](auto& event) { event.stamps.status = 1; });
    expect_one(Fault::impossible, [](auto& event) { *event.stamps[end] += 1'000'000; });
    expect_one(Fault::impossible, [](auto& event) { event.stamps[end] = event.stamps[start]; });
    expect_one(Fault::impossible, [](auto& event) { event.floor_ns = 2 * event.duration_ns(); });
    expect_one(Fault::timebase, [](auto& event) { event.device_timer = TimerBracket{1000, 2000}; });
}

TEST(StampFaults, RepeatedStampsAreImpossibleAndConstantOnesMissing) {
    EventStream events = stream_on({});
    events[victim].stamps = events[victim - 1].stamps;
    expect_only(Fault::impossible, events);
    restamp(events, [](std::uint64_t) { return 5; });
    expect_only(Fault::missing, events);
}

TEST(StampFaults, OnlyAPromisedStampIsMissed) {
    EventStream events = stream_on({});
    for (ObservedEvent& event : events) {
        event.stamps[Stamp::submit].reset();
    }
    expect_only(Fault::missing, events);
    for (ObservedEvent& event : events) {
        event.promised = {Stamp::queued, Stamp::start, Stamp::end};
    }
    EXPECT_TRUE(verdict_on(events).violations.empty());

    events[victim].stamps[Stamp::queued] = *events[victim].stamps[Stamp::start] + 100;
    EXPECT_EQ(verdict_on(events).violations.at(0).evidence, "START is 100 ns before QUEUED");
}

TEST(StampFaults, AZeroIsATimeOnlyWhereTheSourceSaysSo) {
    EventStream events{{.stamps = {{300, 310, 320, 425}}}, {.stamps = {{0, 10, 20, 121}}}};
    expect_only(Fault::missing, events);
    events[1].may_be_zero = {Stamp::queued};
    EXPECT_TRUE(verdict_on(events).violations.empty());
}

TEST(StampFaults, WithoutAHostClockOnlyStampsThatNeverChangeAreConstant) {
    EventStream events(20, {.stamps = {{1, 2, 3, 100}}});
    expect_only(Fault::missing, events);
    events.push_back({.stamps = {{201, 202, 203, 300}}});
    EXPECT_TRUE(verdict_on(events).violations.empty());
}

TEST(StampFaults, AFindingCountsThemAllAndQuotesTheFirst) {
    FaultTallies tallies;
    tallies[Fault::order].add({.evidence = "START is early"});
    tallies[Fault::wrap].add({.evidence = "it fell, far"}, "on line 6");
    tallies[Fault::wrap].add({.evidence = "it fell again"}, "on line 9");
    const auto& [fault, tally] = commonest_fault(tallies);
    const Finding finding = stamp_fault_finding(fault, tally, 50, "");
    EXPECT_EQ(finding.id, "stamps/wrap");
    EXPECT_EQ(finding.summary,
              "The event timer is untrusted: a clock that wraps in 2 of 50 events; on line 6, it fell, far.");
    EXPECT_FALSE(sound_stamps_finding(50).fault);
}

TEST(EventTicks, TheCoarsestStretchDecides) {
    const std::vector seen{seen_ticks(stream_on({.tick_ns = 32})), seen_ticks(stream_on({.tick_ns = 1024}))};
    EXPECT_EQ(allowed_ticks(std::span(seen).first(1)).of(Stamp::end), 33);
    EXPECT_EQ(allowed_ticks(seen).of(Stamp::end), 1025);
}

TEST(EventTicks, TooFewStepsOnlyBoundTheTick) {
    const std::vector seen{seen_ticks({{.stamps = {{1, 2, 3, 100}}}, {.stamps = {{501, 502, 503, 700}}}})};
    EXPECT_EQ(allowed_ticks(seen).of(Stamp::end), 601);
    EXPECT_EQ(allowed_ticks(seen).of(Stamp::complete), coarsest_tick_ns + 1);
    EXPECT_EQ(allowed_ticks(seen, 0).of(Stamp::end), 1);
}

TEST(StampFaults, AWrongRateIsScale) {
    for (const double rate : {0.98, 1.02, 1 / 41.67, 1000.0}) {
        expect_only(Fault::scale, stream_on({.rate = rate}));
    }
}

// About 20 ms of commands, which is too brief for the usual stretches.
EventStream brief_stream(const SimulatedClock& clock, std::uint64_t seed) {
    EventStream events = stream_on(clock, seed);
    events.resize(60);
    return events;
}

TEST(StampFaults, ABriefProcessTellsAWrongRateFromJumps) {
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
        EXPECT_TRUE(verdict_on(brief_stream({.rate = 1.0009}, seed)).violations.empty());
        for (const double rate : {0.9, 1.1, 1 / 41.67, 1000.0}) {
            expect_only(Fault::scale, brief_stream({.rate = rate}, seed));
        }
        for (const std::size_t every : {30, 10}) {
            EventStream events = brief_stream({}, seed);
            for (std::size_t first = every / 2; first < events.size(); first += every) {
                restamp(std::span(events).subspan(first),
                        [](std::uint64_t value) { return value + 10'000'000; });
            }
            expect_only(Fault::timebase, events);
        }
    }
}

TEST(StampFaults, ANarrowCounterWrapsWithOrWithoutAnOrigin) {
    for (const std::uint64_t origin : {std::uint64_t{0}, SimulatedClock{}.origin}) {
        EventStream events = stream_on({.origin = (1ULL << 32) - 100'000'000});
        restamp(events, [&](std::uint64_t value) { return origin + value % (1ULL << 32); });
        expect_only(Fault::wrap, events);
    }
}

TEST(StampFaults, AJumpEitherWayIsTimebase) {
    for (const std::int64_t jump_ns : {-700'000'000, -1'000'000, 1'000'000, 700'000'000}) {
        EventStream events = stream_on({});
        restamp(std::span(events).subspan(victim), [&](std::uint64_t value) { return value + jump_ns; });
        expect_only(Fault::timebase, events);
    }
}

TEST(StampFaults, NeighboursOfAnInOrderQueueMayNotChangePlaces) {
    EventStream events = stream_on({}, 1, 4);
    for (ObservedEvent& event : events) {
        event.own_clock_ns = event.floor_ns = 0;
    }
    std::swap(events[victim].stamps, events[victim + 1].stamps);
    expect_only(Fault::order, events);
}

TEST(ClockRate, AClockOfAnyUnitIsSteadyUntilItJumps) {
    EventStream events = stream_on({.rate = 1.755});
    EXPECT_NEAR(steady_rate(brackets_of(events), 64).value().middle(), 1.755, 0.001);
    restamp(std::span(events).subspan(victim), [](std::uint64_t value) { return value + 1'000'000; });
    EXPECT_FALSE(steady_rate(brackets_of(events), 64));
    EXPECT_NEAR(typical_rate(brackets_of(events), 64).value().middle(), 1.755, 0.005);
}

TEST(ClockRate, TooFewReadingsGiveNoRate) {
    const std::vector<Bracketed> readings = brackets_of(stream_on({}));
    for (const std::size_t count : {0, 1}) {
        EXPECT_FALSE(overall_rate(std::span(readings).first(count), 64));
        EXPECT_FALSE(typical_rate(std::span(readings).first(count), 64));
        EXPECT_FALSE(steady_rate(std::span(readings).first(count), 64));
    }
}

}  // namespace
}  // namespace tickproof::simulation
