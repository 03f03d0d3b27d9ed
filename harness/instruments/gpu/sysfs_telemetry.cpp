#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "instruments/telemetry.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

using std::filesystem::path;

std::optional<std::int64_t> first_number(std::initializer_list<path> files, std::int64_t divisor = 1) {
    for (const path& file : files) {
        if (const std::optional<std::int64_t> value = sysfs::number(file)) {
            return *value / divisor;
        }
    }
    return std::nullopt;
}

// amdgpu's binary gpu_metrics table. Versions 1.1 to 1.3, of discrete cards, share these offsets.
void read_amdgpu_metrics(const path& file, Telemetry& reading) {
    constexpr std::size_t energy_at = 24;
    constexpr std::size_t throttle_at = 68;
    constexpr std::size_t named_throttle_at = 112;  // from 1.3 on: 32 bits of power and current, 16 of heat
    constexpr double energy_step_mj = 0.015259;

    std::array<char, 120> table{};
    const auto size = static_cast<std::size_t>(
        std::ifstream(file, std::ios::binary).read(table.data(), table.size()).gcount());
    if (size < throttle_at + 4 || table[2] != 1 || table[3] < 1 || table[3] > 3) {
        return;
    }
    // A field that the card does not fill is all ones.
    const auto field = [&]<typename Word>(std::size_t offset, Word word) {
        std::memcpy(&word, &table.at(offset), sizeof word);
        return word == static_cast<Word>(-1) || offset + sizeof word > size ? std::nullopt
                                                                            : std::optional(word);
    };
    if (const auto steps = field(energy_at, std::uint64_t{})) {
        reading.energy_mj = static_cast<std::int64_t>(static_cast<double>(*steps) * energy_step_mj);
    }
    if (const auto named = table[3] == 3 ? field(named_throttle_at, std::uint64_t{}) : std::nullopt) {
        reading.throttles = throttle_bit(Throttle::power, (*named & 0xFFFF'FFFFU) != 0) |
                            throttle_bit(Throttle::thermal, ((*named >> 32U) & 0xFFFFU) != 0) |
                            throttle_bit(Throttle::other, *named >> 48U != 0);
    } else if (const auto status = field(throttle_at, std::uint32_t{})) {
        reading.throttles = throttle_bit(Throttle::other, *status != 0);
    }
}

std::optional<unsigned> i915_throttles(const path& gt) {
    const std::optional<std::int64_t> status = sysfs::number(gt / "throttle_reason_status");
    if (!status) {
        return std::nullopt;
    }
    const auto any = [&](std::initializer_list<std::string> reasons) {
        return std::ranges::any_of(reasons, [&](const std::string& name) {
            return sysfs::number(gt / ("throttle_reason_" + name)) == 1;
        });
    };
    const unsigned known =
        throttle_bit(Throttle::power, any({"pl1", "pl2", "pl4", "vr_tdc"})) |
        throttle_bit(Throttle::thermal, any({"thermal", "prochot", "ratl", "vr_thermalert"}));
    return known != 0 ? known : throttle_bit(Throttle::other, *status != 0);
}

Telemetry read_sysfs_card(const path& pci, const path& hwmon, const path& card) {
    Telemetry reading{.clock_mhz = first_number({hwmon / "freq1_input"}, 1'000'000),
                      .power_mw = first_number({hwmon / "power1_input", hwmon / "power1_average"}, 1000),
                      .energy_mj = first_number({hwmon / "energy1_input"}, 1000),
                      .temperature_mc = first_number({hwmon / "temp1_input"}),
                      .throttles = i915_throttles(card / "gt/gt0")};
    if (!reading.clock_mhz) {
        reading.clock_mhz = first_number({card / "gt/gt0/rps_act_freq_mhz", card / "gt_act_freq_mhz"});
    }
    read_amdgpu_metrics(pci / "gpu_metrics", reading);
    return reading;
}

// The folder's first entry that is named so, or a path that does not exist.
path entry_starting(const path& folder, const std::string& prefix) {
    for (const path& entry : sysfs::entries(folder)) {
        if (entry.filename().string().starts_with(prefix)) {
            return entry;
        }
    }
    return folder / prefix;
}

}  // namespace

TelemetrySource open_sysfs_telemetry(const path& root, const Device& device) {
    const path pci = root / "sys/bus/pci/devices" / device.pci_address;
    TelemetrySource source = [pci, hwmon = entry_starting(pci / "hwmon", "hwmon"),
                              card = entry_starting(pci / "drm", "card")] {
        return read_sysfs_card(pci, hwmon, card);
    };
    return !device.pci_address.empty() && source().clock_mhz ? source : nullptr;
}

}  // namespace tickproof
