#include "counters/gpu/nvml.hpp"

#include "counters/gpu/telemetry.hpp"
#include "model/units.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

constexpr int nvml_clock_sm = 1;
constexpr int nvml_temperature_gpu = 0;

// Of the clock event reasons, idle (0x1), application clocks (0x2) and display (0x100) are no throttling.
constexpr std::int64_t nvml_power_reasons = 0x4 | 0x80;
constexpr std::int64_t nvml_thermal_reasons = 0x20 | 0x40;
constexpr std::int64_t nvml_other_reasons = 0x8 | 0x10;

// nvmlFieldValue_t.
struct NvmlField {
    unsigned id = 0;
    unsigned scope = 0;
    long long timestamp = 0;
    long long latency_us = 0;
    int type = 0;
    int status = -1;
    unsigned value = 0;  // the member of the value's union that power uses
    unsigned value_high = 0;
};

// The plain power call gives a one-second average on recent cards, which would smear over many trials.
std::optional<std::int64_t> nvml_power_mw(const NvmlCard& card) {
    constexpr unsigned instant_power = 186;
    NvmlField field{.id = instant_power};
    if (card.call("nvmlDeviceGetFieldValues", 1, &field) == 0 && field.status == 0) {
        return field.value;
    }
    return card.get<unsigned>("nvmlDeviceGetPowerUsage");
}

// The energy counter is slow to read, and moves only a few times a second.
constexpr std::int64_t energy_period_ns = 500 * millisecond;

Telemetry read_nvml(const NvmlCard& card, std::int64_t& energy_due_ns) {
    Telemetry reading{.clock_mhz = card.get<unsigned>("nvmlDeviceGetClockInfo", nvml_clock_sm)};
    auto reasons = card.get<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons");
    reasons = reasons ? reasons : card.get<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons");
    if (reasons) {
        reading.throttles = throttle_bit(Throttle::power, (*reasons & nvml_power_reasons) != 0) |
                            throttle_bit(Throttle::thermal, (*reasons & nvml_thermal_reasons) != 0) |
                            throttle_bit(Throttle::other, (*reasons & nvml_other_reasons) != 0);
    }
    reading.power_mw = nvml_power_mw(card);
    if (const std::int64_t now_ns = host_now_ns(); now_ns >= energy_due_ns) {
        reading.energy_mj = card.get<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption");
        energy_due_ns = now_ns + energy_period_ns;
    }
    if (const auto celsius = card.get<unsigned>("nvmlDeviceGetTemperature", nvml_temperature_gpu)) {
        reading.temperature_mc = 1000 * *celsius;
    }
    return reading;
}

}  // namespace

std::optional<NvmlCard> NvmlCard::open(const SharedLibrary& nvml, const Device& device) {
    auto* const initialise = nvml.find<int()>("nvmlInit_v2");
    if (initialise == nullptr || initialise() != 0) {
        return std::nullopt;
    }
    for (const auto& [function, key] : {std::pair("nvmlDeviceGetHandleByPciBusId_v2", device.pci_address),
                                        std::pair("nvmlDeviceGetHandleByUUID", "GPU-" + device.uuid)}) {
        auto* const find_card = nvml.find<int(const char*, void**)>(function);
        if (void* card = nullptr;
            find_card != nullptr && !key.empty() && find_card(key.c_str(), &card) == 0) {
            return NvmlCard(nvml, card);
        }
    }
    return std::nullopt;
}

TelemetrySource open_nvml_telemetry(const SharedLibrary& nvml, const Device& device) {
    const std::optional<NvmlCard> card = NvmlCard::open(nvml, device);
    if (!card) {
        return {};
    }
    return [card, energy_due_ns = std::int64_t{0}]() mutable { return read_nvml(*card, energy_due_ns); };
}

}  // namespace tickproof
