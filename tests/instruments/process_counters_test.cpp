#include "instruments/process_counters.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "instruments/instrument_checkup.hpp"
#include "support/fake_perf.hpp"
#include "support/fake_root.hpp"

namespace tickproof {
namespace {

using testing::HasSubstr;
using CountsByEvent = std::map<std::string, Count>;

CountsByEvent stop_counting(Instrument& counters) {
    Trial trial;
    counters.stop(trial);
    CountsByEvent counts;
    for (const Count& count : trial.counts) {
        counts[count.event] = count;
    }
    return counts;
}

class FakeCounters : public testing::Test {
protected:
    CountsByEvent count(const std::array<std::uint64_t, 3>& after = {1500, 300, 300},
                        const std::vector<std::string>& events = default_events()) {
        const auto counters = open_process_counters(events, perf, root.path());
        perf.totals = {1000, 100, 100};
        counters->start();
        perf.totals = after;
        return stop_counting(*counters);
    }

    static void expect_missing(const Count& count, Obstacle obstacle, const std::string& remedy) {
        EXPECT_EQ(count.raw, std::nullopt) << count.event;
        EXPECT_EQ(count.obstacle, obstacle) << count.event;
        EXPECT_FALSE(count.reason.empty()) << count.event;
        EXPECT_THAT(count.remedy, HasSubstr(remedy)) << count.event;
    }

    FakePerf perf;
    FakeRoot root;
};

TEST_F(FakeCounters, OpensEachDefaultEventInheritedAndClosesIt) {
    count();
    std::vector<std::pair<int, int>> events;
    for (const perf_event_attr& attributes : perf.opened) {
        events.emplace_back(attributes.type, attributes.config);
        EXPECT_TRUE(attributes.inherit && !attributes.disabled && !attributes.exclude_kernel &&
                    !attributes.exclude_user);
    }
    const std::vector<std::pair<int, int>> expected{{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
                                                    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
                                                    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
                                                    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
                                                    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
                                                    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}};
    EXPECT_EQ(events, expected);
    EXPECT_THAT(perf.closed, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(FakeCounters, KeepsAMultiplexedCountUnscaledWithBothTimes) {
    const Count cycles = count({1500, 300, 150}).at("cycles");
    EXPECT_EQ(cycles.raw, 500);
    EXPECT_EQ(cycles.enabled_ns, 200);
    EXPECT_EQ(cycles.running_ns, 50);
    EXPECT_EQ(cycles.scope, Scope::all);
    EXPECT_EQ(cycles.obstacle, std::nullopt);
}

TEST_F(FakeCounters, ACounterThatNeverRanIsNotZero) {
    expect_missing(count({1000, 300, 100}).at("cycles"), Obstacle::hardware, "nmi_watchdog");
}

TEST_F(FakeCounters, AFailedReadIsNotZero) {
    perf.readable = false;
    expect_missing(count().at("cycles"), Obstacle::hardware, "profilers");
}

TEST_F(FakeCounters, WithoutAPmuSoftwareEventsStillCount) {
    perf.has_pmu = false;
    const CountsByEvent counts = count();
    expect_missing(counts.at("instructions"), Obstacle::hardware, "PMU");
    EXPECT_EQ(counts.at("page-faults").raw, 500);
}

TEST_F(FakeCounters, AnUnprivilegedUserGetsUserScopeButNoFalseZero) {
    perf.user_only = true;
    root.write("proc/sys/kernel/perf_event_paranoid", "2");
    const CountsByEvent counts = count();
    EXPECT_EQ(counts.at("cycles").raw, 500);
    EXPECT_EQ(counts.at("cycles").scope, Scope::user);
    EXPECT_EQ(counts.at("page-faults").scope, Scope::user);
    EXPECT_EQ(counts.at("task-clock").scope, Scope::all);
    expect_missing(counts.at("context-switches"), Obstacle::permission, "perf_event_paranoid=1");
    expect_missing(counts.at("cpu-migrations"), Obstacle::permission, "perf_event_paranoid=1");
}

TEST_F(FakeCounters, DoesNotBlameParanoiaThatIsAlreadyLow) {
    perf.open_error = EPERM;
    root.write("proc/sys/kernel/perf_event_paranoid", "1");
    const Count clock = count().at("task-clock");
    expect_missing(clock, Obstacle::permission, "container");
    EXPECT_THAT(clock.remedy, testing::Not(HasSubstr("sysctl")));
}

TEST_F(FakeCounters, AnUnknownNameIsTheLibrarysRefusal) {
    expect_missing(count({}, {"cylces"}).at("cylces"), Obstacle::library, "name");
    EXPECT_TRUE(perf.opened.empty());
}

TEST_F(FakeCounters, TheCheckupGivesOneLineToEachState) {
    perf.has_pmu = false;
    perf.user_only = true;
    const auto counters =
        open_process_counters({"cycles", "instructions", "cpu-migrations"}, perf, root.path());
    const Checkup checkup = check_counters(*counters);
    ASSERT_EQ(checkup.size(), 2U);
    EXPECT_THAT(checkup[0].text, HasSubstr("cycles, instructions: not counted (hardware)"));
    EXPECT_THAT(checkup[1].text, HasSubstr("cpu-migrations: not counted (permission)"));
    EXPECT_TRUE(checkup[0].is_gap() && checkup[1].is_gap());
}

void touch_fresh_pages(std::size_t pages) {
    const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t bytes = pages * page_bytes;
    void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ASSERT_NE(memory, MAP_FAILED);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    for (std::size_t offset = 0; offset < bytes; offset += page_bytes) {
        static_cast<volatile char*>(memory)[offset] = 1;
    }
    munmap(memory, bytes);
}

TEST(RealCounters, CoverAThreadStartedLaterAndOnlySinceStart) {
    constexpr std::int64_t pages = 4000;
    const auto counters = open_process_counters();
    touch_fresh_pages(pages);
    counters->start();
    std::thread(touch_fresh_pages, pages).join();
    const Count faults = stop_counting(*counters).at("page-faults");
    if (!faults.raw) {
        GTEST_SKIP() << faults.reason;
    }
    EXPECT_GE(*faults.raw, pages);
    EXPECT_LT(*faults.raw, 2 * pages);
}

}  // namespace
}  // namespace tickproof
