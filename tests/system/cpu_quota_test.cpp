#include <gtest/gtest.h>

#include "support/fake_root.hpp"
#include "system/load_meter.hpp"

namespace tickproof {
namespace {

TEST(CpuQuota, IsTheTightestOfTheGroupAndItsParents) {
    const FakeRoot root;
    root.write("proc/self/cgroup", "0::/lab.slice/night.service");
    root.write("sys/fs/cgroup/lab.slice/night.service/cpu.max", "max 100000");
    EXPECT_EQ(CpuQuota(root.path()).cpus(), std::nullopt);
    root.write("sys/fs/cgroup/lab.slice/cpu.max", "50000 100000");
    root.write("sys/fs/cgroup/lab.slice/cpu.stat", "nr_throttled 3\nthrottled_usec 7");
    EXPECT_EQ(CpuQuota(root.path()).cpus(), 0.5);
    EXPECT_EQ(CpuQuota(root.path()).throttled_ns(), 7000);
}

TEST(CpuQuota, IsFoundInAContainerOnVersionOne) {
    const FakeRoot root;
    root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
    EXPECT_EQ(CpuQuota(root.path()).cpus(), std::nullopt);
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000");
    root.write("sys/fs/cgroup/cpu/cpu.stat", "throttled_time 900");
    EXPECT_EQ(CpuQuota(root.path()).cpus(), 1.5);
    EXPECT_EQ(CpuQuota(root.path()).throttled_ns(), 900);
}

}  // namespace
}  // namespace tickproof
