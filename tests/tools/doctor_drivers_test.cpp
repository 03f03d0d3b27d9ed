#include <gmock/gmock.h>

#include "support/fake_root.hpp"
#include "tools/doctor/drivers.hpp"

namespace tickproof {
namespace {

using testing::HasSubstr;

class DriverCheckup : public testing::Test {
protected:
    DriverCheckup() {
        root.add_library("/usr/lib64/libOpenCL.so.1");
        root.add_library("/fake/libcpu.so");
        root.add_library("/fake/libgpu.so");
        root.write("etc/OpenCL/vendors/cpu.icd", "/fake/libcpu.so");
        root.write("mine/gpu.icd", "/fake/libgpu.so");
    }

    // Each gap's text and remedy.
    std::vector<std::string> gaps(const std::string& selection = {}) const {
        std::vector<std::string> found;
        for (const Observation& observation : check_drivers(inventory, selection, root.path())) {
            if (observation.is_gap()) {
                found.push_back(observation.text + " " + observation.remedy);
            }
        }
        return found;
    }

    FakeRoot root;
    Inventory inventory{.loader = "/toolkit/libOpenCL.so.1", .libraries = {"/fake/libcpu.so"}};
};

TEST_F(DriverCheckup, IsQuietWhenWhatIsRegisteredLoaded) {
    EXPECT_THAT(gaps(), testing::IsEmpty());
    EXPECT_THAT(gaps("cpu.icd"), testing::IsEmpty());
}

TEST_F(DriverCheckup, AcceptsASelectionInEachFormWhenItTookEffect) {
    inventory.libraries = {"/fake/libgpu.so"};
    for (const std::string selection : {"/mine", "/mine/gpu.icd", "/fake/libgpu.so"}) {
        EXPECT_THAT(gaps(selection), testing::IsEmpty()) << selection;
    }
}

TEST_F(DriverCheckup, NoticesAnIgnoredSelectionEvenWhenItsDriverLoadedToo) {
    inventory.libraries.emplace_back("/fake/libgpu.so");
    EXPECT_THAT(gaps("/mine"), testing::ElementsAre(testing::AllOf(HasSubstr("ignored OCL_ICD_VENDORS"),
                                                                   HasSubstr("LD_LIBRARY_PATH=/usr/lib64"))));
}

TEST_F(DriverCheckup, NoticesASelectionThatHoldsNothing) {
    inventory.libraries.clear();
    EXPECT_THAT(gaps("/nowhere"), testing::ElementsAre(HasSubstr("holds no driver")));
}

TEST_F(DriverCheckup, TellsAMissingLibraryFromAMovedOneAndFromOneThatDidNotLoad) {
    root.write("etc/OpenCL/vendors/gone.icd", "libgone.so");
    root.write("etc/OpenCL/vendors/idle.icd", "/fake/libgpu.so");
    root.write("etc/OpenCL/vendors/moved.icd", "libmoved.so");
    root.add_library("/opt/rocm/lib/libmoved.so");
    EXPECT_THAT(gaps(), testing::ElementsAre(HasSubstr("rm /etc/OpenCL/vendors/gone.icd"),
                                             HasSubstr("ldd /fake/libgpu.so"),
                                             HasSubstr("echo /opt/rocm/lib/libmoved.so")));
}

TEST_F(DriverCheckup, AdvisesADriverWhenNoneIsRegistered) {
    std::filesystem::remove_all(root.path() / "etc");
    EXPECT_THAT(gaps(), testing::ElementsAre(HasSubstr("install pocl-opencl-icd")));
}

TEST_F(DriverCheckup, TellsAnIgnoredLayerFromAMisspeltOne) {
    root.add_library("/fake/liblayer.so");
    inventory.ignored_layers = {"/fake/liblayer.so", "/fake/liblyer.so"};
    EXPECT_THAT(gaps(),
                testing::ElementsAre(HasSubstr("LD_LIBRARY_PATH=/usr/lib64"), HasSubstr("Correct the path")));
}

TEST_F(DriverCheckup, ListsDevicesEmptyPlatformsAndUnusedGpus) {
    inventory.devices = {{.kind = DeviceKind::cpu, .name = "Some CPU"}};
    inventory.empty_platforms = {"Clover"};
    root.add_pci_device("0000:3b:00.0", "0x030200", "0x10de");
    const Checkup checkup = check_devices(inventory, root.path());
    ASSERT_EQ(checkup.size(), 3U);
    EXPECT_THAT(checkup[0].text, HasSubstr("Some CPU (cpu)"));
    EXPECT_FALSE(checkup[0].is_gap());
    EXPECT_THAT(checkup[1].text, HasSubstr("Clover has no device"));
    EXPECT_FALSE(checkup[1].is_gap());
    EXPECT_THAT(checkup[2].text, HasSubstr("0000:3b:00.0"));
    EXPECT_TRUE(checkup[2].is_gap());

    inventory.devices.clear();
    EXPECT_THAT(check_devices(inventory, root.path()).at(0).remedy, HasSubstr("install pocl-opencl-icd"));
}

TEST_F(DriverCheckup, AnEmptyRusticlNeedsItsVariableAndNoOtherDriver) {
    inventory.empty_platforms = {"Clover", "rusticl"};
    const Checkup checkup = check_devices(inventory, root.path());
    EXPECT_THAT(checkup.at(0).remedy, testing::Not(HasSubstr("RUSTICL_ENABLE")));
    EXPECT_THAT(checkup.at(1).remedy, HasSubstr("RUSTICL_ENABLE="));
}

}  // namespace
}  // namespace tickproof
