// hwloc itself reads these machines, and makes a kind of each top frequency.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "support/fake_root.hpp"
#include "system/topology.hpp"

namespace tickproof {
namespace {

class CoreKinds : public testing::Test {
protected:
    void write_each(const char* file, const std::vector<std::string>& values) {
        for (std::size_t cpu = 0; cpu < values.size(); ++cpu) {
            root.write(fmt::format("sys/devices/system/cpu/cpu{}/{}", cpu, file), values[cpu]);
        }
    }

    // Of four cores.
    std::vector<int> kinds_with_top_khz(const std::vector<std::string>& khz) {
        root.write("sys/devices/system/cpu/online", "0-3");
        root.write("proc/cpuinfo", "");
        write_each("topology/core_cpus", {"1", "2", "4", "8"});
        write_each("topology/package_cpus", {"f", "f", "f", "f"});
        write_each("cpufreq/cpuinfo_max_freq", khz);
        setenv("HWLOC_FSROOT", root.path().c_str(), 1);
        setenv("HWLOC_COMPONENTS", "linux,stop", 1);
        const Topology topology = read_topology({}, root.path(), {0, 1, 2, 3});
        unsetenv("HWLOC_FSROOT");
        unsetenv("HWLOC_COMPONENTS");
        std::vector<int> is_fastest;
        is_fastest.reserve(topology.cpus.size());
        for (const Cpu& cpu : topology.cpus) {
            is_fastest.push_back(cpu.kind == std::ranges::max(topology.cpus, {}, &Cpu::kind).kind ? 1 : 0);
        }
        return is_fastest;
    }

    FakeRoot root;
};

TEST_F(CoreKinds, AThreadrippersPreferredCoresAreNoKind) {
    EXPECT_EQ(kinds_with_top_khz({"7015000", "4575000", "5420000", "6100000"}), (std::vector{1, 1, 1, 1}));
}

TEST_F(CoreKinds, NorAreTheTopFrequenciesOfGracesCores) {
    write_each("regs/identification/midr_el1", std::vector<std::string>(4, "0x00000000410fd4f0"));
    EXPECT_EQ(kinds_with_top_khz({"3447000", "3465000", "3429000", "3402000"}), (std::vector{1, 1, 1, 1}));
}

TEST_F(CoreKinds, AllOfIntelsPerformanceCoresAreTheFastest) {
    root.write("sys/bus/event_source/devices/cpu_atom/cpus", "2-3");
    EXPECT_EQ(kinds_with_top_khz({"5200000", "5100000", "3900000", "3900000"}), (std::vector{1, 1, 0, 0}));
}

TEST_F(CoreKinds, AndAllOfArmsBigCores) {
    write_each("regs/identification/midr_el1",
               {"0x00000000412fd050", "0x00000000412fd050", "0x00000000414fd0b0", "0x00000000414fd0b1"});
    EXPECT_EQ(kinds_with_top_khz({"1800000", "1800000", "2256000", "2352000"}), (std::vector{0, 0, 1, 1}));
}

}  // namespace
}  // namespace tickproof
