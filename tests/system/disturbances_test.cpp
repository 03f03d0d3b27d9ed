#include "system/disturbances.hpp"

#include <gtest/gtest.h>

#include "support/fake_root.hpp"

namespace tickproof {
namespace {

TEST(Disturbances, CountsInterruptsByColumnHeading) {
    const FakeRoot root;
    EXPECT_FALSE(interrupts_served({}, root.path()));
    root.write("proc/interrupts",
               "      CPU0  CPU2\n 24:  10  200  IO-APIC 5-edge  ttyS0\nLOC:  1  2  Local timer\nERR:  7");
    EXPECT_EQ(interrupts_served({}, root.path()), 213);
    EXPECT_EQ(interrupts_served(2, root.path()), 202);
    EXPECT_FALSE(interrupts_served(1, root.path()));
}

TEST(Disturbances, PlacesAnonymousPages) {
    const FakeRoot root;
    EXPECT_FALSE(page_placement(root.path()).remote_share(0));
    root.write("numa_maps",
               "7f00 default anon=4 dirty=4 N0=3 N1=1 kernelpagesize_kB=4\n"
               "7f10 default file=/lib/libc.so mapped=90 N1=90 kernelpagesize_kB=4");
    root.write("smaps_rollup", "Anonymous:    8192 kB\nAnonHugePages:    2048 kB");
    EXPECT_EQ(page_placement(root.path()).remote_share(0), 0.25);
    EXPECT_EQ(page_placement(root.path()).huge_share, 0.25);
}

TEST(Disturbances, ReadsAllocationsAndTheLargestCache) {
    const FakeRoot root;
    root.write("proc/vmstat", "numa_local 90\nnuma_other 10");
    root.write("sys/devices/system/cpu/cpu1/cache/index0/size", "32K");
    root.write("sys/devices/system/cpu/cpu1/cache/index3/size", "2048K");
    EXPECT_EQ(page_allocations(root.path()).remote, 10);
    EXPECT_FALSE(page_allocations(root.path()).huge);
    EXPECT_EQ(last_level_cache_bytes(1, root.path()), 2 << 20);
    EXPECT_FALSE(last_level_cache_bytes(0, root.path()));
}

}  // namespace
}  // namespace tickproof
