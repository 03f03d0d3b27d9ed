#include <gtest/gtest.h>
#include <unistd.h>

#include "model/error.hpp"
#include "model/units.hpp"
#include "support/fake_root.hpp"
#include "system/affinity.hpp"
#include "system/busy_threads.hpp"
#include "system/load_meter.hpp"
#include "system/topology.hpp"

namespace tickproof {
namespace {

TEST(ScopedPlacement, PinsEveryThreadAndFreesThemAgain) {
    const std::vector<int> before = allowed_cpus();
    std::atomic<pid_t> other = 0;
    const std::jthread driver([&](const std::stop_token& stop) {
        for (other = gettid(); !stop.stop_requested();) {
            usleep(1000);
        }
    });
    while (other == 0) {
        std::this_thread::yield();
    }
    {
        const Placement placement{.cpu = before.back()};
        const ScopedPlacement placed(placement, true);
        EXPECT_EQ(allowed_cpus(other), std::vector{before.back()});
        EXPECT_NO_THROW(placed.require_held());
        if (before.size() > 1) {
            confine_to({before.front()}, other);
            EXPECT_THROW(placed.require_held(), Unsupported);
        }
    }
    EXPECT_EQ(allowed_cpus(), before);
    EXPECT_EQ(allowed_cpus(other), before);
}

TEST(ScopedPlacement, ACpuOrNodeThatIsNotThereDoesNotHold) {
    for (const Placement& placement : {Placement{.cpu = 8000}, Placement{.memory_node = 1000}}) {
        EXPECT_THROW(ScopedPlacement(placement, false).require_held(), Unsupported);
    }
}

TEST(ScopedPlacement, MemoryThatLiesElsewhereDoesNotHold) {
    const std::vector<std::byte> memory(4 * mebibyte, std::byte{1});
    EXPECT_NO_THROW(require_placed(memory, {}));
    EXPECT_THROW(require_placed(memory, {.memory_node = 1000}), Unsupported);
}

TEST(BusyThreads, WorkWhereTheyAreToldAndEndWithTheirOwner) {
    const std::size_t threads_before = own_threads().size();
    for (const auto& [cpu, holds] : {std::pair(allowed_cpus().front(), true), std::pair(8000, false)}) {
        BusyThreads threads(std::vector<Neighbour>{{cpu}}, nullptr);
        EXPECT_EQ(threads.steps(), 0);
        threads.work_on_all();
        EXPECT_GT(threads.steps(), 0);
        EXPECT_EQ(threads.held(), holds);
    }
    // The kernel unlists a thread a moment after it can be joined.
    for (int wait = 0; wait < 5000 && own_threads().size() > threads_before; ++wait) {
        usleep(1000);
    }
    EXPECT_LE(own_threads().size(), threads_before);
}

TEST(Topology, IsTheAllowedCpusAndTheDevicesNode) {
    const FakeRoot root;
    root.write("sys/bus/pci/devices/0000:3b:00.0/numa_node", "1");
    root.write("sys/bus/pci/devices/0000:af:00.0/numa_node", "-1");
    const int cpu = allowed_cpus().back();
    const CpuPin pin(cpu);
    const Topology topology = read_topology({.pci_address = "0000:3b:00.0"}, root.path());
    ASSERT_EQ(topology.cpus.size(), 1);
    EXPECT_EQ(topology.cpus[0].id, cpu);
    EXPECT_EQ(topology.device_node, 1);
    EXPECT_FALSE(read_topology({.pci_address = "0000:af:00.0"}, root.path()).device_node);
}

TEST(Topology, AddsUpTheLastLevelCachesOfTheAllowedCpus) {
    const std::string chiplets = "pack:1 l3:4(size=33554432) l2:2(size=1048576) core:1 pu:1";
    EXPECT_EQ(synthetic_topology(chiplets).cache_bytes, 128 * mebibyte);
    EXPECT_EQ(synthetic_topology(chiplets, {0, 1}).cache_bytes, 32 * mebibyte);
}

TEST(LoadMeter, AddsUpOnlyTheAllowedCpus) {
    const FakeRoot root;
    root.write("proc/stat", "cpu  9 9 9 9 9 9 9 9\ncpu0 5 0 5 100 0 0 0 0\ncpu1 5 0 5 100 0 0 0 0\nintr 1");
    const LoadMeter meter({1}, root.path());
    root.write("proc/stat", "cpu  9 9 9 9 9 9 9 9\ncpu0 5 0 5 900 0 0 0 50\ncpu1 5 0 5 130 10 0 0 7\nintr 1");
    const Load load = meter.since().value();
    EXPECT_EQ(load.cpus, 1);
    EXPECT_EQ(load.idle_ns, 400 * millisecond);
    EXPECT_EQ(load.steal_ns, 70 * millisecond);
    EXPECT_FALSE(LoadMeter({4}, root.path()).since());
}

}  // namespace
}  // namespace tickproof
