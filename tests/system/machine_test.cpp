#include "system/machine.hpp"

#include <gmock/gmock.h>

#include "support/fake_root.hpp"

namespace tickproof {
namespace {

TEST(Machine, ReadsEveryFactOfAServer) {
    const FakeRoot root;
    root.write("proc/sys/kernel/hostname", "node7");
    root.write("proc/sys/kernel/osrelease", "6.1.0-18-amd64");
    root.write("proc/sys/kernel/perf_event_paranoid", "-1");
    root.write("etc/os-release", "NAME=Debian\nPRETTY_NAME=\"Debian 12\"");
    root.write("proc/cpuinfo",
               "model\t\t: 85\nmodel name\t: Xeon: Gold\nmicrocode\t: 0x5003\nflags\t: fpu tsc");
    root.write("proc/self/status", "Cpus_allowed:\tff\nCpus_allowed_list:\t0-3,8");
    root.write("proc/meminfo", "MemTotal:       67108864 kB");
    root.write("sys/devices/system/cpu/smt/active", "1");
    root.write("sys/devices/system/cpu/intel_pstate/no_turbo", "1");
    root.write("sys/devices/system/cpu/cpufreq/policy0/scaling_governor", "powersave");
    root.write("sys/devices/system/cpu/cpufreq/policy1/scaling_governor", "performance");
    root.write("sys/devices/system/cpu/cpufreq/policy2/scaling_governor", "powersave");
    root.write("sys/devices/system/clocksource/clocksource0/current_clocksource", "tsc");
    root.write("sys/module/nvidia/version", "580.65");
    root.write("sys/module/i915/refcnt", "1");

    const Machine expected{{"hostname", "node7"},
                           {"kernel", "6.1.0-18-amd64"},
                           {"perf_event_paranoid", "-1"},
                           {"os", "Debian 12"},
                           {"cpu", "Xeon: Gold"},
                           {"microcode", "0x5003"},
                           {"cpus", "0-3,8"},
                           {"memory", "64 GiB"},
                           {"smt", "on"},
                           {"turbo", "off"},
                           {"governor", "performance, powersave"},
                           {"clocksource", "tsc"},
                           {"hypervisor", "none"},
                           {"module_nvidia", "580.65"},
                           {"module_i915", "as the kernel"}};
    EXPECT_EQ(describe_machine(root.path()), expected);
}

TEST(Machine, ReadsTheFirmwareOfTheBoardAndOfEachCard) {
    const FakeRoot root;
    root.write("sys/class/dmi/id/bios_version", "2.19.1");
    root.write("proc/driver/nvidia/gpus/0000:3b:00.0/information",
               "Model: \t\t H100\nVideo BIOS: \t 96.00.74.00.01");
    root.write("proc/driver/nvidia/gpus/0000:5e:00.0/information", "Video BIOS: \t ??.??.??");
    root.write("sys/bus/pci/devices/0000:af:00.0/vbios_version", "113-D67301-063");
    root.write("sys/bus/pci/devices/0000:00:01.0/vendor", "0x8086");
    const Machine expected{{"bios", "2.19.1"},
                           {"vbios_0000:3b:00.0", "96.00.74.00.01"},
                           {"vbios_0000:af:00.0", "113-D67301-063"}};
    EXPECT_EQ(describe_machine(root.path()), expected);
}

TEST(Machine, LeavesOutWhatItCannotRead) {
    const FakeRoot root;
    root.write("proc/meminfo", "MemTotal: plenty");
    root.write("proc/sys/kernel/hostname", "");
    root.write("sys/devices/system/cpu/smt/active", "1x");
    root.write("proc/cpuinfo/is_a_folder", "");
    EXPECT_EQ(describe_machine(root.path()), Machine{});
}

TEST(Machine, NamesTheOpenClLayersThatWorkersInherit) {
    using namespace std::string_literals;
    const FakeRoot root;
    root.write("proc/self/environ", "NOT_OPENCL_LAYERS=x\0OPENCL_LAYERS=\0"s);
    EXPECT_EQ(describe_machine(root.path()).at("layers"), "none");
    root.write("proc/self/environ", "LANG=C\0OPENCL_LAYERS=/a.so:/b.so\0"s);
    EXPECT_EQ(describe_machine(root.path()).at("layers"), "/a.so:/b.so");
}

TEST(Machine, NamesAGuestsHypervisor) {
    const FakeRoot root;
    root.write("proc/cpuinfo", "flags : fpu hypervisor");
    EXPECT_EQ(describe_machine(root.path()).at("hypervisor"), "present");
    root.write("sys/class/dmi/id/sys_vendor", "QEMU");
    EXPECT_EQ(describe_machine(root.path()).at("hypervisor"), "QEMU");
}

TEST(Machine, NamesAnArmCpuAndDoesNotGuessItsHypervisor) {
    const FakeRoot root;
    root.write("proc/cpuinfo", "CPU implementer\t: 0x41\nCPU part\t: 0xd4f");
    EXPECT_EQ(describe_machine(root.path()), (Machine{{"cpu", "Arm implementer 0x41 part 0xd4f"}}));
}

}  // namespace
}  // namespace tickproof
