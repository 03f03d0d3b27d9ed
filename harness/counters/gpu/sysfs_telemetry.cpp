#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "counters/gpu/telemetry.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

using std::filesystem::path;

using Files = std::vector<path>;

// Named once, because building a path allocates and readings are taken inside the timing loop.
struct CardFiles {
    Files clock_hz;
    Files clock_mhz;
    Files power_uw;
    Files energy_uj;
    Files temperature_mc;
    path amdgpu_metrics;
    path throttle_status;
    Files power_throttles;
    Files thermal_throttles;
};

CardFiles card_files(const path& pci, const path& hwmon, const path& card) {
    const auto reason = [&](const std::string& name) {
        return card / "gt/gt0" / ("throttle_reason_" + name);
    };
    return {
        .clock_hz = {hwmon / "freq1_input"},
        .clock_mhz = {card / "gt/gt0/rps_act_freq_mhz", card / "gt_act_freq_mhz"},
        .power_uw = {hwmon / "power1_input", hwmon / "power1_average"},
        .energy_uj = {hwmon / "energy1_input"},
        .temperature_mc = {hwmon / "temp1_input", hwmon / "temp2_input"},  // an MI300 has only the second
        .amdgpu_metrics = pci / "gpu_metrics",
        .throttle_status = reason("status"),
        .power_throttles = {reason("pl1"), reason("pl2"), reason("pl4"), reason("vr_tdc")},
        .thermal_throttles = {reason("thermal"), reason("prochot"), reason("ratl"), reason("vr_thermalert")}};
}

std::optional<std::int64_t> first_number(const Files& files, std::int64_t divisor = 1) {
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
    const std::size_t size = sysfs::head(file, table).size();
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

std::optional<unsigned> i915_throttles(const CardFiles& files) {
    const std::optional<std::int64_t> status = sysfs::number(files.throttle_status);
    if (!status) {
        return std::nullopt;
    }
    const auto any = [](const Files& reasons) {
        return std::ranges::any_of(reasons, [](const path& file) { return sysfs::number(file) == 1; });
    };
    const unsigned known = throttle_bit(Throttle::power, any(files.power_throttles)) |
                           throttle_bit(Throttle::thermal, any(files.thermal_throttles));
    return known != 0 ? known : throttle_bit(Throttle::other, *status != 0);
}

Telemetry read_sysfs_card(const CardFiles& files) {
    Telemetry reading{.clock_mhz = first_number(files.clock_hz, 1'000'000),
                      .power_mw = first_number(files.power_uw, 1000),
                      .energy_mj = first_number(files.energy_uj, 1000),
                      .temperature_mc = first_number(files.temperature_mc),
                      .throttles = i915_throttles(files)};
    if (!reading.clock_mhz) {
        reading.clock_mhz = first_number(files.clock_mhz);
    }
    read_amdgpu_metrics(files.amdgpu_metrics, reading);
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
    const CardFiles files =
        card_files(pci, entry_starting(pci / "hwmon", "hwmon"), entry_starting(pci / "drm", "card"));
    TelemetrySource source = [files] { return read_sysfs_card(files); };
    return !device.pci_address.empty() && source().clock_mhz ? source : nullptr;
}

}  // namespace tickproof
