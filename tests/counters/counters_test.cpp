#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "counters/trial_counters.hpp"
#include "judge/counts/count_totals.hpp"
#include "support/counting.hpp"
#include "system/child_process.hpp"

namespace tickproof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Events raw_events(int count) {
    Events events;
    for (int index = 1; index <= count; ++index) {
        events.push_back(fmt::format("r{}", index));
    }
    return events;
}

void expect_missing(const Count& count, Obstacle obstacle, const std::string& remedy) {
    EXPECT_EQ(count.raw, std::nullopt) << count.event;
    EXPECT_EQ(count.obstacle, obstacle) << count.event;
    EXPECT_FALSE(count.reason.empty()) << count.event;
    EXPECT_THAT(count.remedy, HasSubstr(remedy)) << count.event;
}

class Counting : public testing::Test {
protected:
    Count count_one(const std::string& event) { return count_on(machine, {event}).at(0); }

    FakeMachine machine{FakeCpu::cascade_lake};
    FakePerf& perf = machine.perf;
};

TEST_F(Counting, EachPmuIsOneGroupAndTheCoreIsReadInnermost) {
    const auto counters =
        open_counters({"cycles", "cs", "instructions", "faults", "package-energy"}, {}, machine.host());
    perf.reads.clear();
    Trial trial;
    counters->start();
    counters->stop(trial);
    EXPECT_THAT(perf.reads, ElementsAre(4, 5, 1, 0, 0, 1, 5, 4));
    EXPECT_EQ(perf.counters.at(2).leader, 0);
    EXPECT_EQ(perf.counters.at(3).leader, 1);
}

TEST_F(Counting, EveryThreadIsSummedAndARepeatedNameIsNot) {
    machine.root.write("proc/self/task/11/comm", "one");
    machine.root.write("proc/self/task/12/comm", "two");
    const auto counts = count_on(machine, {"cycles", "cycles"},
                                 [](const FakePerf::Counter& counter) { return counter.thread; });
    EXPECT_EQ(total_of(counts, "cycles").value, 23);
}

TEST_F(Counting, ACommandIsCountedFromItsExec) {
    const auto counters = open_counters({"cycles", "package-energy"}, {.command = 77}, machine.host());
    const FakePerf::Counter& task = perf.counters.at(0);
    EXPECT_TRUE(task.thread == 77 && task.attributes.enable_on_exec && task.attributes.inherit &&
                !task.enabled);
    EXPECT_TRUE(perf.counters.at(1).enabled && !perf.counters.at(1).attributes.enable_on_exec);
}

TEST_F(Counting, TooManyEventsAreStoredUnscaledAndSeenAsMultiplexed) {
    const auto counts = count_on(machine, raw_events(12));
    EXPECT_EQ(counts.at(0).raw, 500);
    EXPECT_EQ(total_of(counts, "r12").running_share, 0.5);
    EXPECT_EQ(total_of(counts, "r12").value, 1000);
}

TEST_F(Counting, PassesFitBesideTheDefaultsAndTheWatchdog) {
    EXPECT_THAT(plan_passes(raw_events(5), machine.host()), ElementsAre(raw_events(4), Events{"r5"}));
    perf.watchdog_slots = 1;
    EXPECT_THAT(plan_passes(raw_events(5), machine.host()), ElementsAre(raw_events(3), Events{"r4", "r5"}));
}

TEST_F(Counting, OtherPmusShareAPassAndGpuEventsDoNot) {
    const Events others{
        "r1", "r2", "r3", "r4", "faults", "msr/tsc/", "unc_m_pmm_wpq_inserts", "amd_df/event=1/"};
    Events all{"gpu-cycles"};
    all.insert(all.end(), others.begin(), others.end());
    EXPECT_THAT(plan_passes(all, machine.host()), ElementsAre(others, Events{"gpu-cycles"}));
}

TEST(CountingPasses, TheSmallerPmuOfAHybridCpuDecides) {
    FakeMachine machine(FakeCpu::hybrid);
    const std::vector<Events> passes = plan_passes(raw_events(7), machine.host());
    ASSERT_EQ(passes.size(), 2U);
    EXPECT_EQ(passes.front().size(), 4U);
}

TEST_F(Counting, AGroupThatNeverRanIsNotZero) {
    perf.watchdog_slots = 1;
    expect_missing(count_on(machine, raw_events(6)).at(0), Obstacle::hardware, "nmi_watchdog");
}

TEST_F(Counting, OneSilentBoxVoidsTheSum) {
    const std::uint32_t silent = machine.type_of("uncore_imc_3");
    perf.running_share = [&](const FakePerf::Counter& counter) { return counter.pmu() == silent ? 0 : 1; };
    EXPECT_EQ(total_of(count_on(machine, {"memory-read"}), "memory-read").value, std::nullopt);
}

TEST_F(Counting, AFailedReadIsNotZeroButAnExitingThreadIsWaitedFor) {
    perf.failing_reads = 4;
    expect_missing(count_one("cycles"), Obstacle::hardware, "profilers");
    perf.failing_reads = 4;
    perf.read_error = ECHILD;
    EXPECT_EQ(count_one("cycles").raw, 1000);
}

TEST_F(Counting, AnUnprivilegedUserGetsUserScopeButNoFalseZero) {
    machine.set_paranoid(2);
    EXPECT_EQ(count_one("cycles").raw, 1000);
    EXPECT_EQ(count_one("cycles").scope, Scope::user);
    EXPECT_EQ(count_one("task-clock").scope, Scope::all);
    for (const char* event : {"context-switches", "cpu-migrations", "cycles:k", "msr/tsc/"}) {
        expect_missing(count_one(event), Obstacle::permission, "perf_event_paranoid=1");
    }
    expect_missing(count_one("memory-read"), Obstacle::permission, "perf_event_paranoid=0");
}

TEST_F(Counting, TellsPermissionLibraryAndHardwareApart) {
    machine.set_paranoid(1);
    perf.open_error = EPERM;
    expect_missing(count_one("task-clock"), Obstacle::permission, "container");
    EXPECT_THAT(count_one("task-clock").remedy, testing::Not(HasSubstr("sysctl")));
    perf.open_error = ENOSYS;
    expect_missing(count_one("cycles"), Obstacle::library, "sandbox");
    perf.open_error = ENOENT;
    expect_missing(count_one("cycles"), Obstacle::hardware, "another event");
}

Trial two_windows_on(FakeCpu cpu, bool uses_device) {
    FakeMachine machine(cpu);
    const auto counters = TrialCounters(machine.host()).open({"page-faults"}, std::nullopt, uses_device);
    Trial trial;
    counters->start();
    for (const double events : {10, 20}) {
        machine.perf.advance(second, [](const FakePerf::Counter&) { return 999; });
        counters->start();
        machine.perf.advance(second, [&](const FakePerf::Counter&) { return events; });
        counters->stop(trial);
    }
    return trial;
}

TEST(TrialWindows, AreNumberedAndHoldANamedDefaultOnce) {
    const Trial trial = two_windows_on(FakeCpu::ice_lake, true);
    EXPECT_EQ(total_of(trial.counts, "page-faults", 0).value, 10);
    EXPECT_EQ(total_of(trial.counts, "page-faults", 1).value, 20);
    EXPECT_EQ(total_of(trial.counts, "memory-read", 1).value, 20 * 64 * 16);
}

TEST(TrialWindows, LeaveOutSystemDefaultsOnTheHostAndWhereAbsent) {
    EXPECT_EQ(two_windows_on(FakeCpu::ice_lake, false).counts.size(), 2 * default_events().size());
    EXPECT_EQ(two_windows_on(FakeCpu::guest, true).counts.size(), 2 * default_events().size());
}

// Two schedulers, read and written, take all four counters of a box.
TEST(TrialWindows, SystemDefaultsMakeRoomOnAFullMemoryController) {
    FakeMachine machine(FakeCpu::granite_rapids);
    TrialCounters worker(machine.host());
    const auto window = [&](const Events& named, bool uses_device) {
        const auto counters = worker.open(named, std::nullopt, uses_device);
        Trial trial;
        counters->start();
        machine.perf.advance(second, [](const FakePerf::Counter&) { return 1000; });
        counters->stop(trial);
        return trial.counts;
    };
    const Events others{"imc/event=1/", "imc/event=2/"};
    for (const bool uses_device : {true, false}) {
        EXPECT_EQ(total_of(window({"memory-read"}, uses_device), "memory-read").running_share, 1);
        EXPECT_EQ(total_of(window(others, uses_device), others.front()).running_share, 1);
    }
    EXPECT_THAT(plan_passes(others, machine.host()), ElementsAre(others));
    for (const Events& named : {Events{"memory-read"}, Events{"branches"}}) {
        EXPECT_EQ(total_of(window(named, true), "memory-write").value, 8 * 64'000);
    }
}

TEST(CountingOnArm, GenericAndListedEventsShareTheInnermostGroup) {
    FakeMachine machine(FakeCpu::arm);
    const auto counters = open_counters({"cycles", "faults", "br_retired"}, {}, machine.host());
    machine.perf.reads.clear();
    counters->start();
    EXPECT_THAT(machine.perf.reads, ElementsAre(1, 0));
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

// These need a kernel that lets this user count page faults, which perf says independently.
class RealCounters : public testing::Test {
    void SetUp() override {
        if (!run_to_end({.arguments = {"perf", "stat", "-e", "page-faults", "true"}}).ending.succeeded()) {
            GTEST_SKIP() << "perf cannot count here";
        }
    }
};

TEST_F(RealCounters, CoverEarlierAndLaterThreadsAndOnlySinceStart) {
    constexpr std::int64_t pages = 4000;
    std::latch go(1);
    std::thread earlier([&] {
        go.wait();
        touch_fresh_pages(pages);
    });
    const auto counters = open_counters({"task-clock", "page-faults"});
    touch_fresh_pages(pages);
    counters->start();
    go.count_down();
    std::thread(touch_fresh_pages, pages).join();
    earlier.join();
    Trial trial;
    counters->stop(trial);
    const Count& faults = trial.counts.back();
    EXPECT_GE(faults.raw, 2 * pages);
    EXPECT_LT(faults.raw, 3 * pages);
}

TEST_F(RealCounters, AnEmptyWindowHasNoPageFault) {
    const auto counters = TrialCounters().open({"minor-faults"}, std::nullopt, false);
    Trial trial;
    constexpr int windows = 200;
    int faulting = 0;
    for (int window = 0; window < windows; ++window) {
        counters->start();
        counters->stop(trial);
        ASSERT_TRUE(trial.counts.back().raw) << trial.counts.back().reason;
        faulting += total_of(trial.counts, "page-faults", window).value > 0 ? 1 : 0;
    }
    // The kernel may take a page away at any time. Storing counts inside the window would fault in most.
    EXPECT_LT(faulting, windows / 20);
}

}  // namespace
}  // namespace tickproof
