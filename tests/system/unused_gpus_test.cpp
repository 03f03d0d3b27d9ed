#include "system/unused_gpus.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "support/fake_root.hpp"

namespace tickproof {
namespace {

using testing::HasSubstr;

class UnusedGpus : public testing::Test {
protected:
    void add_nvidia(const std::string& address) { root.add_pci_device(address, "0x030200", "0x10de"); }

    static Device nvidia_device(const std::string& address) {
        return {.kind = DeviceKind::gpu, .vendor = "NVIDIA Corporation", .pci_address = address};
    }

    std::vector<UnusedGpu> find(const std::vector<Device>& devices = {}) const {
        return find_unused_gpus(devices, root.path());
    }

    UnusedGpu the_one(const std::vector<Device>& devices = {}) const {
        const auto unused = find(devices);
        EXPECT_EQ(unused.size(), 1U);
        return unused.at(0);
    }

    FakeRoot root;
};

TEST_F(UnusedGpus, AnInstalledButUnregisteredDriverGetsBothRemedies) {
    add_nvidia("0000:3b:00.0");
    root.add_library("/usr/local/nvidia/lib64/libnvidia-opencl.so.1");
    const UnusedGpu gpu = the_one({{.kind = DeviceKind::cpu, .vendor = "GenuineIntel"}});
    EXPECT_THAT(gpu.description, HasSubstr("0000:3b:00.0"));
    EXPECT_THAT(gpu.description, HasSubstr("not registered"));
    EXPECT_THAT(gpu.remedy, HasSubstr("echo /usr/local/nvidia/lib64/libnvidia-opencl.so.1 | "));
    EXPECT_THAT(gpu.remedy, HasSubstr("tee /etc/OpenCL/vendors/nvidia.icd"));
    EXPECT_THAT(gpu.remedy, HasSubstr("--driver /usr/local/nvidia/lib64/libnvidia-opencl.so.1"));
}

TEST_F(UnusedGpus, FindsTheLibraryInTheLinkersCacheAndSkipsIts32BitTwin) {
    using namespace std::string_literals;
    add_nvidia("0000:3b:00.0");
    root.add_library("/lib32/libnvidia-opencl.so.1", 32);
    root.add_library("/my libs/libnvidia-opencl.so.1");
    root.write("etc/ld.so.cache", "head\0/lib32/libnvidia-opencl.so.1\0/my libs/libnvidia-opencl.so.1\0"s);
    EXPECT_THAT(the_one().remedy, HasSubstr("--driver '/my libs/libnvidia-opencl.so.1'"));
}

TEST_F(UnusedGpus, TellsAMissingDriverFromARegisteredOneThatListsNothing) {
    root.add_pci_device("0000:c1:00.0", "0x120000", "0x1002");
    EXPECT_THAT(the_one().description, HasSubstr("was not found"));
    root.add_library("/opt/rocm/lib/libamdocl64.so.2");
    root.write("etc/OpenCL/vendors/rocm.icd", "/opt/rocm/lib/libamdocl64.so.2");
    EXPECT_THAT(the_one().description, HasSubstr("rocm.icd registers the driver"));
    EXPECT_THAT(the_one().remedy, HasSubstr("/dev/kfd"));
}

TEST_F(UnusedGpus, MatchesByAddressAndElseByVendor) {
    add_nvidia("0000:3b:00.0");
    add_nvidia("0000:5e:00.0");
    EXPECT_THAT(the_one().description, HasSubstr("2 NVIDIA GPUs"));
    EXPECT_THAT(the_one({nvidia_device("0000:3b:00.0")}).description, HasSubstr("0000:5e:00.0"));
    EXPECT_TRUE(find({nvidia_device("0000:3b:00.0"), nvidia_device("0000:5e:00.0")}).empty());
    EXPECT_TRUE(find({nvidia_device("")}).empty());
}

TEST_F(UnusedGpus, ACpuDeviceDoesNotStandForItsMakersGpu) {
    root.add_pci_device("0000:00:02.0", "0x030000", "0x8086");
    EXPECT_THAT(the_one({{.kind = DeviceKind::cpu, .vendor = "Intel(R) Corporation"}}).remedy,
                HasSubstr("intel-opencl-icd"));
}

TEST_F(UnusedGpus, IgnoresWhatIsNoGpuOfOurs) {
    root.add_pci_device("0000:01:00.0", "0x030000", "0x1a03");            // ASPEED management console
    root.add_pci_device("0000:02:00.0", "0x030000", "0x1234");            // QEMU VGA
    root.add_pci_device("0000:03:00.0", "0x030000", "0x1002", "0x515e");  // ATI ES1000
    root.add_pci_device("0000:04:00.0", "0x068000", "0x10de");            // NVSwitch
    root.add_pci_device("0000:05:00.0", "0x120000", "0x8086");            // Intel NPU
    add_nvidia("0000:06:00.0");
    std::filesystem::create_symlink("../../drivers/vfio-pci",
                                    root.path() / "sys/bus/pci/devices/0000:06:00.0/driver");
    root.write("dev/nvidiactl", "");
    EXPECT_TRUE(find().empty());
}

TEST_F(UnusedGpus, IgnoresTheCardsOfOtherContainers) {
    for (const std::string minor : {"0", "1"}) {
        add_nvidia("0000:0" + minor + ":00.0");
        root.write("proc/driver/nvidia/gpus/0000:0" + minor + ":00.0/information",
                   "Model: \t NVIDIA H100\nDevice Minor: \t " + minor);
    }
    root.write("dev/nvidia1", "");
    EXPECT_THAT(the_one().description, HasSubstr("NVIDIA H100 at 0000:01:00.0"));
    EXPECT_TRUE(find({nvidia_device("0000:01:00.0")}).empty());
}

TEST_F(UnusedGpus, ADeviceFileIsEnoughInASandbox) {
    root.write("dev/nvidia0", "");
    EXPECT_THAT(the_one().description, HasSubstr("the NVIDIA GPU"));
    EXPECT_TRUE(find({nvidia_device("0000:3b:00.0")}).empty());
}

TEST_F(UnusedGpus, MesasDriverMustBeEnabledForTheCard) {
    unsetenv("RUSTICL_ENABLE");
    root.add_pci_device("0000:03:00.0", "0x030000", "0x1002");
    EXPECT_THAT(the_one().remedy, HasSubstr("install mesa-opencl-icd"));
    EXPECT_THAT(the_one().remedy, HasSubstr("RUSTICL_ENABLE=radeonsi"));

    root.add_library("/usr/lib64/libRusticlOpenCL.so.1");
    root.write("etc/OpenCL/vendors/rusticl.icd", "libRusticlOpenCL.so.1");
    EXPECT_THAT(the_one().remedy, HasSubstr("export RUSTICL_ENABLE=radeonsi"));
    EXPECT_THAT(the_one().remedy, testing::Not(HasSubstr("install mesa-opencl-icd")));

    setenv("RUSTICL_ENABLE", "iris,radeonsi:0", 1);
    EXPECT_THAT(the_one().remedy, HasSubstr("ls -l"));
    EXPECT_THAT(the_one().remedy, testing::Not(HasSubstr("RUSTICL_ENABLE")));
    unsetenv("RUSTICL_ENABLE");
}

TEST_F(UnusedGpus, ACardInMigSlicesIsNotBlamedOnItsDriver) {
    root.add_library("/usr/lib64/libnvidia-opencl.so.1");
    root.write("etc/OpenCL/vendors/nvidia.icd", "libnvidia-opencl.so.1");
    root.write("proc/driver/nvidia/gpus/0000:3b:00.0/information", "Device Minor: \t 2");
    root.write("proc/driver/nvidia/capabilities/gpu0/mig/gi1/access", "");
    std::filesystem::create_directories(root.path() / "proc/driver/nvidia/capabilities/gpu2/mig");
    EXPECT_THAT(the_one().remedy, testing::Not(HasSubstr("MIG")));

    root.write("proc/driver/nvidia/capabilities/gpu2/mig/gi1/access", "");
    EXPECT_THAT(the_one().remedy, HasSubstr("CUDA_VISIBLE_DEVICES=MIG-"));
}

}  // namespace
}  // namespace tickproof
