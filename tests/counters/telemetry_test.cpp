#include "counters/gpu/telemetry.hpp"

#include <gtest/gtest.h>

#include "counters/gpu/clients.hpp"
#include "support/fake_root.hpp"

namespace tickproof {
namespace {

const Device card_in_slot{.kind = DeviceKind::gpu, .pci_address = "0000:3b:00.0"};
const std::string slot_folder = "sys/bus/pci/devices/0000:3b:00.0/";

TEST(NvmlTelemetry, FindsTheCardByAddressAndDoesNotCallIdlingThrottling) {
    const Telemetry reading = open_nvml_telemetry(SharedLibrary(FAKE_NVML), card_in_slot)();
    EXPECT_EQ(reading.clock_mhz, 1980);
    EXPECT_EQ(reading.power_mw, 250'000);
    EXPECT_EQ(reading.throttles, 0U);
    EXPECT_FALSE(reading.energy_mj);
    EXPECT_FALSE(reading.temperature_mc);
}

TEST(NvmlTelemetry, FindsTheCardByUuidAndNamesItsThrottling) {
    const Telemetry reading = open_nvml_telemetry(SharedLibrary(FAKE_NVML), {.uuid = "1234"})();
    EXPECT_EQ(reading.clock_mhz, 1200);
    EXPECT_EQ(reading.throttles, throttle_bit(Throttle::power) | throttle_bit(Throttle::thermal));
}

TEST(NvmlTelemetry, NeverReadsAnotherCard) {
    EXPECT_FALSE(open_nvml_telemetry(SharedLibrary(FAKE_NVML), {.pci_address = "0000:af:00.0", .uuid = "9"}));
}

TEST(NvmlClients, CountsAllButThisProcess) {
    EXPECT_EQ(open_nvml_clients(SharedLibrary(FAKE_NVML), card_in_slot)(), 0);
    EXPECT_EQ(open_nvml_clients(SharedLibrary(FAKE_NVML), {.uuid = "1234"})(), 2);
}

TEST(SysfsTelemetry, ReadsAmdgpu) {
    const FakeRoot root;
    root.write(slot_folder + "hwmon/hwmon4/freq1_input", "1700000000");
    root.write(slot_folder + "hwmon/hwmon4/power1_average", "215000000");
    root.write(slot_folder + "hwmon/hwmon4/temp1_input", "71000");
    std::string table(120, '\0');
    table[2] = 1;
    table[3] = 3;
    table[24 + 2] = 1;   // 65,536 steps of energy are one joule
    table[112 + 4] = 2;  // bit 33: a temperature limit
    root.write(slot_folder + "gpu_metrics", table);

    const Telemetry reading = open_sysfs_telemetry(root.path(), card_in_slot)();
    EXPECT_EQ(reading.clock_mhz, 1700);
    EXPECT_EQ(reading.power_mw, 215'000);
    EXPECT_EQ(reading.temperature_mc, 71'000);
    EXPECT_EQ(reading.energy_mj, 1000);
    EXPECT_EQ(reading.throttles, throttle_bit(Throttle::thermal));

    table[3] = 99;
    root.write(slot_folder + "gpu_metrics", table);
    EXPECT_FALSE(open_sysfs_telemetry(root.path(), card_in_slot)().throttles)
        << "an unknown layout is not guessed";
}

TEST(SysfsTelemetry, TakesTheJunctionOfACardWithoutAnEdgeSensor) {
    const FakeRoot root;
    root.write(slot_folder + "hwmon/hwmon4/freq1_input", "1700000000");
    root.write(slot_folder + "hwmon/hwmon4/temp2_input", "80000");
    EXPECT_EQ(open_sysfs_telemetry(root.path(), card_in_slot)().temperature_mc, 80'000);
}

TEST(SysfsTelemetry, ReadsI915) {
    const FakeRoot root;
    const std::string gt = slot_folder + "drm/card1/gt/gt0/";
    root.write(gt + "rps_act_freq_mhz", "2400");
    root.write(gt + "throttle_reason_status", "0");
    root.write(slot_folder + "hwmon/hwmon2/energy1_input", "5000000");
    const TelemetrySource source = open_sysfs_telemetry(root.path(), card_in_slot);
    EXPECT_EQ(source().clock_mhz, 2400);
    EXPECT_EQ(source().energy_mj, 5000);
    EXPECT_EQ(source().throttles, 0U);

    root.write(gt + "throttle_reason_status", "1");
    root.write(gt + "throttle_reason_pl1", "1");
    EXPECT_EQ(source().throttles, throttle_bit(Throttle::power));
    EXPECT_FALSE(open_sysfs_telemetry(root.path(), {.pci_address = "0000:af:00.0"}));
}

TEST(SysfsTelemetry, ReadsXe) {
    const FakeRoot root;
    const std::string frequency = slot_folder + "tile0/gt0/freq0/";
    root.write(frequency + "act_freq", "2850");
    root.write(frequency + "throttle/status", "0");
    root.write(slot_folder + "hwmon/hwmon2/energy2_input", "7000000");
    root.write(slot_folder + "hwmon/hwmon2/temp2_input", "61000");
    const TelemetrySource source = open_sysfs_telemetry(root.path(), card_in_slot);
    ASSERT_TRUE(source);
    EXPECT_EQ(source().clock_mhz, 2850);
    EXPECT_EQ(source().energy_mj, 7000);
    EXPECT_EQ(source().temperature_mc, 61'000);
    EXPECT_EQ(source().throttles, 0U);

    root.write(frequency + "throttle/status", "1");
    root.write(frequency + "throttle/reason_pl2", "1");
    EXPECT_EQ(source().throttles, throttle_bit(Throttle::power));
    root.write(frequency + "throttle/reason_pl2", "0");
    root.write(frequency + "throttle/reason_soc_thermal", "1");
    EXPECT_EQ(source().throttles, throttle_bit(Throttle::thermal));
}

}  // namespace
}  // namespace tickproof
