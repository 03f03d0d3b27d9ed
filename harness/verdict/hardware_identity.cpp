#include "verdict/hardware_identity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/hardware.hpp"
#include "model/lookups.hpp"

namespace tickproof {
namespace {

bool both_say(const std::string& one, const std::string& other) {
    return !one.empty() && !other.empty();
}

bool fact_differs(const JudgedRun& one, const JudgedRun& other, const std::string& key) {
    const std::string first = machine_fact(one.manifest, key);
    const std::string next = machine_fact(other.manifest, key);
    return both_say(first, next) && first != next;
}

bool other_machine(const JudgedRun& one, const JudgedRun& other) {
    // Each container has a hostname of its own, but a card sits in one machine.
    const Device& device = one.manifest.device;
    const bool one_card =
        device.kind == DeviceKind::gpu && !device.uuid.empty() && device.uuid == other.manifest.device.uuid;
    return fact_differs(one, other, "cpu") || (fact_differs(one, other, "hostname") && !one_card);
}

bool other_device(const JudgedRun& one, const JudgedRun& other) {
    const Device& first = one.manifest.device;
    const Device& next = other.manifest.device;
    if (!both_say(first.platform, next.platform)) {
        return both_say(first.name, next.name) && first.name != next.name;
    }
    return !same_hardware(first, next);
}

bool any_pair(const Side& ones, const Side& others, bool (*differ)(const JudgedRun&, const JudgedRun&)) {
    return std::ranges::any_of(ones, [&](const JudgedRun& one) {
        return std::ranges::any_of(others, [&](const JudgedRun& other) { return differ(one, other); });
    });
}

Contrasts device_contrasts(const Side& baseline, const Side& candidate) {
    Contrasts contrasts;
    const auto add = [&](const char* what, const auto& fact) {
        contrasts.push_back(contrast(what, "", baseline, candidate,
                                     [&](const JudgedRun& run) { return fact(run.manifest.device); }));
    };
    add("Device", std::mem_fn(&Device::name));
    add("Kind of device", [](const Device& device) {
        return std::string(device.platform.empty() ? "" : name_of(device.kind));
    });
    add("Platform", std::mem_fn(&Device::platform));
    add("Device's UUID", std::mem_fn(&Device::uuid));
    add("PCI address", std::mem_fn(&Device::pci_address));
    add("Compute units", [](const Device& device) {
        return device.compute_units > 0 ? std::to_string(device.compute_units) : "";
    });
    return contrasts;
}

}  // namespace

HardwareIdentity compare_hardware(const Side& baseline, const Side& candidate) {
    const auto anywhere = [&](bool (*differ)(const JudgedRun&, const JudgedRun&)) {
        return any_pair(baseline, candidate, differ) || any_pair(baseline, baseline, differ) ||
               any_pair(candidate, candidate, differ);
    };
    HardwareIdentity hardware{.same_machine = !anywhere(other_machine),
                              .same_device = !anywhere(other_device),
                              .contrasts = device_contrasts(baseline, candidate)};
    const bool same = hardware.same_machine && hardware.same_device;
    const Contrast hosts = contrast("", "", baseline, candidate, [](const JudgedRun& run) {
        return machine_fact(run.manifest, "hostname");
    });
    if (same && !hosts.known()) {
        hardware.finding =
            not_measured("sides/machine",
                         "Whether the runs came from one machine is unknown: a side does not name its own.");
        return hardware;
    }
    hardware.finding = {.id = "sides/machine",
                        .summary = "All runs came from one machine and one device.",
                        .details = {{"same_machine", hardware.same_machine},
                                    {"same_device", hardware.same_device},
                                    {"same_hardware", same}}};
    if (!same) {
        const char* machines = hardware.same_device ? "machines" : "machines and devices";
        hardware.finding.verdict = Verdict::limited;
        hardware.finding.summary =
            fmt::format("The runs came from different {}, so a change in a timing may be the hardware's.",
                        hardware.same_machine ? "devices" : machines);
        hardware.finding.remedy = "Measure both sides on one machine and one device.";
    }
    return hardware;
}

}  // namespace tickproof
