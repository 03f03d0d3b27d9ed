#include "counters/memory_reach.hpp"

#include <gtest/gtest.h>

#include "support/fake_machines.hpp"

namespace tickproof {
namespace {

TEST(MemoryReach, PlacesOnlyTheNewPagesBySocketAndKindOfNode) {
    const FakeMachine machine(FakeCpu::sapphire_rapids);
    for (const auto& [node, cpus] : {std::pair{0, "0-7"}, {1, "8-15"}, {2, "24-31"}, {3, ""}}) {
        machine.root.write(fmt::format("sys/devices/system/node/node{}/cpulist", node), cpus);
    }
    const PagePlacement before{{{2, 900}}};
    const auto reach = [&](const PagePlacement& after) {
        return reach_of_new_pages(before, after, 0, machine.root.path());
    };
    const MemoryReach same_socket = reach({{{0, 50}, {1, 50}, {2, 900}}});
    EXPECT_EQ(same_socket.other_socket_share, 0);
    EXPECT_EQ(same_socket.cpuless_share, 0);
    const MemoryReach spread = reach({{{0, 25}, {2, 925}, {3, 50}}});
    EXPECT_EQ(spread.other_socket_share, 0.25);
    EXPECT_EQ(spread.cpuless_share, 0.5);
    EXPECT_EQ(reach(before).cpuless_share, std::nullopt);
}

TEST(MemoryReach, AMemorySideCacheMayBelongToAnyNode) {
    const FakeRoot root;
    root.write("sys/devices/system/node/node0/cpulist", "0");
    EXPECT_FALSE(has_memory_side_cache(root.path()));
    root.write("sys/devices/system/node/node2/memory_side_cache/index1/size", "1");
    EXPECT_TRUE(has_memory_side_cache(root.path()));
}

}  // namespace
}  // namespace tickproof
