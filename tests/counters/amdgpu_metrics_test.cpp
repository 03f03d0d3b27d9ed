#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "counters/gpu/telemetry.hpp"
#include "support/fake_root.hpp"

namespace tickproof {
namespace {

class AmdgpuTable : public testing::Test {
protected:
    static constexpr std::uint64_t joule = 65'536;
    static constexpr std::uint64_t package_power_bit = 1;
    static constexpr std::uint64_t memory_heat_bit = 1ULL << 34U;
    static constexpr std::uint64_t hotspot_bit = 1ULL << 36U;

    AmdgpuTable() { root.write(slot + "hwmon/hwmon4/freq1_input", "1700000000"); }

    // The kernel fills a table with ones before it sets the fields that the card has.
    void begin_table(std::uint8_t revision, std::uint16_t size) {
        table.assign(size, '\xFF');
        put(0, size);
        put<std::uint8_t>(2, 1);
        put(3, revision);
    }

    template <typename Word>
    void put(std::size_t offset, Word word) {
        std::memcpy(&table.at(offset), &word, sizeof word);
    }

    Telemetry read() {
        root.write(slot + "gpu_metrics", table);
        if (!source) {
            source = open_sysfs_telemetry(root.path(), {.pci_address = "0000:3b:00.0"});
        }
        return source();
    }

    std::optional<unsigned> throttles_at(std::uint16_t hotspot_celsius, std::uint64_t status) {
        begin_table(3, 120);
        put(6, hotspot_celsius);
        put(112, status);
        return read().throttles;
    }

    // The firmware's ticks, and how many of them PROCHOT, power, and socket, regulator and HBM heat held.
    std::optional<unsigned> throttles_after(std::size_t offset, std::array<std::uint32_t, 6> ticks) {
        put(offset, ticks);
        return read().throttles;
    }

    template <typename Word>
    void add_attribute(std::uint64_t id, std::uint64_t type, Word value, std::uint64_t instances = 1) {
        const std::size_t offset = table.size();
        table.resize(offset + 8 + instances * sizeof value);
        put(offset, type << 20U | id << 10U | instances);
        put(offset + 8, value);
        put(0, static_cast<std::uint16_t>(table.size()));
    }

    void list_attributes(std::uint32_t ticks, std::uint32_t power_ticks) {
        begin_table(9, 8);
        put<std::int32_t>(4, 9);
        add_attribute<std::uint16_t>(0, 2, 60);
        add_attribute<std::uint16_t>(33, 2, 2100, 8);
        add_attribute(7, 6, 3 * joule);
        add_attribute(9, 4, ticks);
        for (const std::uint64_t id : {10, 11, 12, 13, 14}) {
            add_attribute(id, 4, id == 11 ? power_ticks : 0);
        }
    }

    const std::string slot = "sys/bus/pci/devices/0000:3b:00.0/";
    FakeRoot root;
    std::string table;
    TelemetrySource source;
};

TEST_F(AmdgpuTable, TheHotspotBitCountsOnlyNearTheHotspotsLimit) {
    root.write(slot + "hwmon/hwmon4/temp2_crit", "110000");
    EXPECT_EQ(throttles_at(41, hotspot_bit), 0U);
    EXPECT_EQ(throttles_at(100, hotspot_bit), 0U);
    EXPECT_EQ(throttles_at(75, hotspot_bit | package_power_bit), throttle_bit(Throttle::power));
    EXPECT_EQ(throttles_at(109, hotspot_bit), throttle_bit(Throttle::thermal));
    EXPECT_EQ(throttles_at(109, 0), 0U);
    EXPECT_EQ(throttles_at(75, hotspot_bit | memory_heat_bit), throttle_bit(Throttle::thermal));
}

TEST_F(AmdgpuTable, TheHotspotBitTellsNothingWithoutTheLimit) {
    EXPECT_EQ(throttles_at(80, hotspot_bit), std::nullopt);
    EXPECT_EQ(throttles_at(80, hotspot_bit | package_power_bit), throttle_bit(Throttle::power));
    EXPECT_EQ(throttles_at(80, 0), 0U);
}

TEST_F(AmdgpuTable, Revisions4And5HaveEnergyButAStatusThatIsAlwaysZero) {
    for (const auto& [revision, energy_at] : {std::pair(4, 24), std::pair(5, 88)}) {
        begin_table(revision, 360);
        put(energy_at, 2 * joule);
        put<std::uint32_t>(energy_at + 16, 0);
        EXPECT_EQ(read().energy_mj, 2000) << revision;
        EXPECT_EQ(read().throttles, std::nullopt) << revision;
    }
}

TEST_F(AmdgpuTable, Revisions6To8AreThrottledWhileAResidencyGrows) {
    for (const auto& [revision, energy_at] : {std::pair(6, 16), std::pair(7, 24), std::pair(8, 24)}) {
        SCOPED_TRACE(revision);
        source = {};
        begin_table(revision, 1664);
        put(energy_at, 2 * joule);
        const std::size_t at = energy_at + 16;
        EXPECT_EQ(throttles_after(at, {9000, 0, 5000, 70, 0, 0}), std::nullopt) << "the past is not now";
        EXPECT_EQ(throttles_after(at, {9250, 0, 5001, 70, 0, 0}), 0U);
        EXPECT_EQ(throttles_after(at, {9500, 0, 5200, 70, 0, 0}), throttle_bit(Throttle::power));
        EXPECT_EQ(read().throttles, throttle_bit(Throttle::power)) << "the firmware has not ticked since";
        EXPECT_EQ(throttles_after(at, {9750, 0, 5200, 70, 0, 90}), throttle_bit(Throttle::thermal));
        EXPECT_EQ(throttles_after(at, {20, 0, 0, 0, 0, 0}), std::nullopt) << "the counters began again";
        EXPECT_EQ(read().energy_mj, 2000);
    }
}

TEST_F(AmdgpuTable, ResidenciesThatTheFirmwareLeavesOutAreNotZero) {
    begin_table(6, 1664);
    for (const std::uint32_t ticks : {1000, 2000}) {
        put(32, ticks);
        EXPECT_EQ(read().throttles, std::nullopt);
    }
}

TEST_F(AmdgpuTable, Revision9ListsItsAttributes) {
    list_attributes(1000, 40);
    EXPECT_EQ(read().energy_mj, 3000);
    list_attributes(1250, 40);
    EXPECT_EQ(read().throttles, 0U);
    list_attributes(1500, 240);
    EXPECT_EQ(read().throttles, throttle_bit(Throttle::power));

    table.resize(table.size() - 6);
    EXPECT_FALSE(read().energy_mj) << "a list that does not fill the table is not believed";
}

}  // namespace
}  // namespace tickproof
