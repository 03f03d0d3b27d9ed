#include "cli/status_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/clean_text.hpp"
#include "model/device.hpp"
#include "model/units.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

std::string age_of_night(const DeviceStatus& device, std::time_t now) {
    const std::optional<std::time_t> started = parse_utc(device.started);
    if (!started || *started > now) {
        return started ? device.started : "never";
    }
    const std::int64_t minutes = (now - *started) / 60;
    if (minutes == 0) {
        return "just now";
    }
    const std::int64_t hours = minutes / 60;
    return (hours == 0   ? show_count(minutes, "minute")
            : hours < 48 ? show_count(hours, "hour")
                         : show_count(hours / 24, "day")) +
           " ago";
}

Tone tone_of(DeviceResult result) {
    constexpr std::array tones{Tone::bad, Tone::fair, Tone::fair, Tone::good};
    return tones.at(static_cast<std::size_t>(result));
}

// Like cards of one machine are told apart by their addresses.
std::string device_cell(const DeviceStatus& one, const StoreStatus& status) {
    if (one.device.name.empty()) {
        return "-";
    }
    const auto alike = std::ranges::count_if(status.devices, [&](const DeviceStatus& other) {
        return other.key.host == one.key.host && label_of(other.device) == label_of(one.device);
    });
    const std::string& address = one.device.pci_address.empty() ? one.key.device : one.device.pci_address;
    return label_of(one.device) + (alike > 1 ? " at " + address : "");
}

Table device_table(const StoreStatus& status, std::time_t now) {
    Table table{.columns = {"result", "machine", "device", "driver", "last night"}};
    for (const DeviceStatus& device : status.devices) {
        table.tones.push_back(tone_of(device.result));
        table.rows.push_back({std::string(name_of(device.result)), device.key.host,
                              device_cell(device, status),
                              device.device.driver_version.empty() ? "-" : device.device.driver_version,
                              age_of_night(device, now)});
    }
    return table;
}

}  // namespace

Lines status_summary(const StoreStatus& status, std::time_t now, const Screen& screen) {
    Lines lines;
    add_wrapped(lines, banner(status.result, screen), status.headline, screen.columns);
    if (status.devices.empty()) {
        return lines;
    }
    lines.emplace_back();
    add_table(lines, device_table(status, now), screen);
    for (const DeviceStatus& device : status.devices) {
        if (device.result == DeviceResult::pass) {
            continue;
        }
        lines.insert(
            lines.end(),
            {"", emphasised(device.key.device.empty() ? device.key.host : device.key.name(), screen)});
        add_wrapped(lines, "  ", device.headline, screen.columns);
        if (!device.report.empty() || !device.findings.empty()) {
            lines.push_back("  " + printable(device.report.empty() ? device.findings : device.report));
        }
    }
    return lines;
}

}  // namespace tickproof
