#include <algorithm>
#include <vector>

#include "counters/gpu/amdgpu_metrics.hpp"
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
    Files throttle_status;
    Files power_throttles;
    Files thermal_throttles;
};

CardFiles card_files(const path& pci, const path& hwmon, const path& card) {
    const path i915 = card / "gt/gt0";
    const path xe = pci / "tile0/gt0/freq0";
    const auto reasons = [&](std::initializer_list<std::string> names) {
        Files files;
        for (const std::string& name : names) {
            files.push_back(i915 / ("throttle_reason_" + name));
            files.push_back(xe / "throttle" / ("reason_" + name));
        }
        return files;
    };
    return {
        .clock_hz = {hwmon / "freq1_input"},
        .clock_mhz = {i915 / "rps_act_freq_mhz", card / "gt_act_freq_mhz", xe / "act_freq"},
        .power_uw = {hwmon / "power1_input", hwmon / "power1_average"},
        .energy_uj = {hwmon / "energy1_input",
                      hwmon / "energy2_input"},  // under xe, the card's and the chip's
        .temperature_mc = {hwmon / "temp1_input", hwmon / "temp2_input"},  // an MI300 and xe lack the first
        .throttle_status = {i915 / "throttle_reason_status", xe / "throttle/status"},
        .power_throttles =
            reasons({"pl1", "pl2", "pl4", "vr_tdc", "iccmax", "psys_pl1", "psys_pl2", "psys_crit"}),
        .thermal_throttles = reasons({"thermal", "prochot", "ratl", "vr_thermalert", "soc_thermal",
                                      "soc_avg_thermal", "mem_thermal", "vr_thermal"})};
}

std::optional<std::int64_t> first_number(const Files& files, std::int64_t divisor = 1) {
    for (const path& file : files) {
        if (const std::optional<std::int64_t> value = sysfs::number(file)) {
            return *value / divisor;
        }
    }
    return std::nullopt;
}

std::optional<unsigned> intel_throttles(const CardFiles& files) {
    const std::optional<std::int64_t> status = first_number(files.throttle_status);
    if (!status || *status == 0) {
        return status ? std::optional(0U) : std::nullopt;
    }
    const auto any = [](const Files& reasons) {
        return std::ranges::any_of(reasons, [](const path& file) { return sysfs::number(file) == 1; });
    };
    const unsigned known = throttle_bit(Throttle::power, any(files.power_throttles)) |
                           throttle_bit(Throttle::thermal, any(files.thermal_throttles));
    return known != 0 ? known : throttle_bit(Throttle::other);
}

Telemetry read_sysfs_card(const CardFiles& files, AmdgpuMetrics& metrics) {
    Telemetry reading{.clock_mhz = first_number(files.clock_hz, 1'000'000),
                      .power_mw = first_number(files.power_uw, 1000),
                      .energy_mj = first_number(files.energy_uj, 1000),
                      .temperature_mc = first_number(files.temperature_mc),
                      .throttles = intel_throttles(files)};
    if (!reading.clock_mhz) {
        reading.clock_mhz = first_number(files.clock_mhz);
    }
    metrics.read(reading);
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
    const path hwmon = entry_starting(pci / "hwmon", "hwmon");
    TelemetrySource source = [files = card_files(pci, hwmon, entry_starting(pci / "drm", "card")),
                              metrics = AmdgpuMetrics(pci / "gpu_metrics", hwmon / "temp2_crit")]() mutable {
        return read_sysfs_card(files, metrics);
    };
    return !device.pci_address.empty() && source().clock_mhz ? source : nullptr;
}

}  // namespace tickproof
