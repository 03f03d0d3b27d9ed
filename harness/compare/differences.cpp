#include "compare/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <sstream>

#include "model/device.hpp"
#include "model/device_identity.hpp"
#include "model/finding.hpp"
#include "runner/driver_variables.hpp"

namespace tickproof {
namespace {

struct HostSetting {
    const char* key;
    const char* what;
    const char* cause;
};

constexpr std::array<HostSetting, 17> host_settings{{
    {"hostname", "Hostname", ""},
    {"cpu", "CPU", ""},
    {"kernel", "Kernel", "the kernel"},
    {"microcode", "Microcode", "the CPU's microcode"},
    {"bios", "BIOS", "the BIOS"},
    {"os", "Operating system", "the operating system"},
    {"governor", "CPU governor", "the CPU governor"},
    {"turbo", "Turbo", "the CPU's turbo setting"},
    {"smt", "SMT", "the SMT setting"},
    {"cpus", "Allowed CPUs", "the set of allowed CPUs"},
    {"clocksource", "Clock source", "the clock source"},
    {"memory", "Host memory", "the host's memory"},
    {"hypervisor", "Hypervisor", "the hypervisor"},
    {"layers", "OpenCL layers", "the set of OpenCL layers"},
    {"compiler", "Compiler of your kernel", "the compiler of your kernel"},
    {"traced_command", "Traced command", "the traced command"},
    {"counted_command", "Command", "the command"},
}};

// A card's usual clock wanders by a step or two of about 15 MHz.
constexpr double steady_clock_share = 0.015;

std::optional<double> finding_value(const JudgedRun& run, std::string_view id) {
    const Finding* found = find_finding(run.judgement.findings, id);
    return found == nullptr ? std::nullopt : found->value;
}

Trait flag_trait(const char* id, const char* raised, const char* lowered) {
    return [=](const JudgedRun& run) {
        const std::optional<double> value = finding_value(run, id);
        if (!value) {
            return "";
        }
        return *value > 0 ? raised : lowered;
    };
}

Contrast gpu_clock_contrast(const Side& baseline, const Side& candidate) {
    // Clocks that are close to one seen before read as that one.
    std::vector<double> seen_mhz;
    return contrast("GPU clock", gpu_clock_cause, baseline, candidate, [&](const JudgedRun& run) {
        const std::optional<double> mhz = finding_value(run, "telemetry/clock");
        if (!mhz) {
            return std::string();
        }
        const auto near = std::ranges::find_if(
            seen_mhz, [&](double seen) { return std::abs(*mhz - seen) <= steady_clock_share * seen; });
        return fmt::format("{:.0f} MHz", near == seen_mhz.end() ? seen_mhz.emplace_back(*mhz) : *near);
    });
}

struct OtherFact {
    std::string what;
    std::string cause;
    std::string absent;  // its value in a run that lacks it; empty where that says nothing
};

OtherFact other_fact(const std::string& key, const char* module_cause) {
    if (constexpr std::string_view prefix = "module_"; key.starts_with(prefix)) {
        return {"Kernel module " + key.substr(prefix.size()), module_cause, "not loaded"};
    }
    switch (variable_kind(key)) {
        case VariableKind::choice:
            return {key, "", "not set"};
        case VariableKind::tuning:
            return {key, "a driver setting", "not set"};
        default:  // an unknown variable may have been taken out for the vendor
            return {key};
    }
}

// Kernel modules, variables, and whatever else a run says of its host.
Contrasts other_host_contrasts(const Side& baseline, const Side& candidate, bool driver_changed) {
    std::set<std::string> keys;
    bool on_a_gpu = false;
    for (const Side* side : {&baseline, &candidate}) {
        for (const JudgedRun& run : *side) {
            on_a_gpu = on_a_gpu || run.manifest.device.kind == DeviceKind::gpu;
            for (const auto& [key, value] : run.manifest.machine) {
                keys.insert(key);
            }
        }
    }
    for (const HostSetting& setting : host_settings) {
        keys.erase(setting.key);
    }
    keys.erase("cpu_quota");
    // Only the measured card's firmware matters.
    std::erase_if(keys, [](const std::string& key) { return key.starts_with("vbios_"); });
    // A module that changes with the driver is a part of it.
    const char* module_cause = on_a_gpu && !driver_changed ? kernel_module_cause : "";
    Contrasts contrasts;
    for (const std::string& key : keys) {
        const OtherFact fact = other_fact(key, module_cause);
        contrasts.push_back(contrast(fact.what, fact.cause, baseline, candidate, [&](const JudgedRun& run) {
            const std::string value = machine_fact(run.manifest, key);
            // A run that hashed its driver has looked for modules and variables too.
            return value.empty() && !run.manifest.libraries.empty() ? fact.absent : value;
        }));
    }
    return contrasts;
}

}  // namespace

Contrast contrast(std::string what, std::string cause, const Side& baseline, const Side& candidate,
                  const Trait& trait) {
    const auto values_of = [&](const Side& side) {
        std::set<std::string> values;
        for (const JudgedRun& run : side) {
            values.insert(trait(run));
        }
        values.erase("");
        return values;
    };
    return {std::move(what), std::move(cause), values_of(baseline), values_of(candidate)};
}

std::string show_values(const std::set<std::string>& values) {
    return fmt::format("{}", fmt::join(values, "; "));
}

std::string vbios_of(const JudgedRun& run) {
    return machine_fact(run.manifest, "vbios_" + run.manifest.device.pci_address);
}

Contrasts setting_contrasts(const Side& baseline, const Side& candidate, bool driver_changed) {
    Contrasts contrasts;
    const auto add = [&](const char* what, const char* cause, const Trait& trait) {
        contrasts.push_back(contrast(what, cause, baseline, candidate, trait));
    };
    for (const HostSetting& setting : host_settings) {
        add(setting.what, setting.cause,
            [&](const JudgedRun& run) { return machine_fact(run.manifest, setting.key); });
    }
    std::ranges::move(other_host_contrasts(baseline, candidate, driver_changed),
                      std::back_inserter(contrasts));
    add("CPU quota", "the CPU quota", [](const JudgedRun& run) {
        const std::string quota = machine_fact(run.manifest, "cpu_quota");
        return quota.empty() ? "none" : quota;
    });
    add("VBIOS", "the GPU's firmware", vbios_of);
    contrasts.push_back(gpu_clock_contrast(baseline, candidate));
    add("GPU throttling", gpu_clock_cause, flag_trait("telemetry/throttled", "throttled", "none"));
    add("Load", "the machine's load", flag_trait("load/busy", "busy", "quiet"));
    add("OpenCL loader", "the OpenCL loader", [](const JudgedRun& run) { return run.manifest.loader; });
    add("tickproof", "tickproof's version", [](const JudgedRun& run) { return run.manifest.version; });
    // The default plan names a profile even in a run that had none.
    add("Profile", "", [](const JudgedRun& run) {
        return run.manifest.plan.suites.empty() ? "" : run.manifest.plan.profile;
    });
    add("Suites", "",
        [](const JudgedRun& run) { return fmt::format("{}", fmt::join(run.manifest.plan.suites, ", ")); });
    return contrasts;
}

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
    const bool one_card = device.kind == DeviceKind::gpu &&
                          shared_identity(device, other.manifest.device).by == Identifier::uuid;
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
        hardware.finding.verdict = Grade::limited;
        hardware.finding.summary =
            fmt::format("The runs came from different {}, so a change in a timing may be the hardware's.",
                        hardware.same_machine ? "devices" : machines);
        hardware.finding.remedy = "Measure both sides on one machine and one device.";
    }
    return hardware;
}

namespace {

constexpr const char* driver_cause = "the driver";
constexpr std::size_t hash_digits_shown = 16;

// "/usr/lib/libcuda.so.580.1" gives "libcuda", which outlives an upgrade.
std::string library_stem(const std::string& path) {
    const std::string name = path.substr(path.rfind('/') + 1);
    return name.substr(0, name.find(".so"));
}

std::set<std::string> layer_stems(const JudgedRun& run) {
    std::set<std::string> stems;
    std::istringstream layers(machine_fact(run.manifest, "layers"));
    for (std::string layer; std::getline(layers, layer, ':');) {
        stems.insert(library_stem(layer));
    }
    return stems;
}

// Every mapped library but the driver's own, by stem.
std::map<std::string, Contrast> loaded_libraries(const Side& baseline, const Side& candidate,
                                                 bool driver_changed) {
    std::map<std::string, Contrast> by_stem;
    const auto note = [&](const JudgedRun& run, std::set<std::string> Contrast::*side) {
        const std::set<std::string> layers = layer_stems(run);
        for (const Library& library : run.manifest.libraries) {
            if (library.path == run.manifest.device.library || library.sha256.empty()) {
                continue;
            }
            const std::string stem = library_stem(library.path);
            Contrast& entry = by_stem[stem];
            entry.what = "SHA-256 of " + stem;
            entry.cause = driver_changed ? "" : loaded_library_cause;
            if (layers.contains(stem)) {
                entry.cause = "the set of OpenCL layers";
            }
            (entry.*side).insert(library.sha256.substr(0, hash_digits_shown));
        }
    };
    std::ranges::for_each(baseline, [&](const JudgedRun& run) { note(run, &Contrast::baseline); });
    std::ranges::for_each(candidate, [&](const JudgedRun& run) { note(run, &Contrast::candidate); });
    return by_stem;
}

// These are no cause: a driver loads its compiler only when its cache lacks the program. So under one driver,
// they are not even a difference unless each side has some, as when one library took another's place.
Contrast one_sided_libraries(const std::map<std::string, Contrast>& libraries, bool driver_changed) {
    std::vector<std::string> old_only;
    std::vector<std::string> new_only;
    for (const auto& [stem, library] : libraries) {
        if (!library.known()) {
            (library.baseline.empty() ? new_only : old_only).push_back(stem);
        }
    }
    if (!driver_changed && (old_only.empty() || new_only.empty())) {
        return {};
    }
    const auto listed = [](const std::vector<std::string>& stems) {
        return stems.empty() ? "none" : fmt::format("{}", fmt::join(stems, ", "));
    };
    return {.what = "Libraries on one side only",
            .baseline = {listed(old_only)},
            .candidate = {listed(new_only)}};
}

std::string change_summary(const Contrast& hash, const Contrast& version) {
    if (version.differs()) {
        return fmt::format("The driver changed from {} to {}.", show_values(version.baseline),
                           show_values(version.candidate));
    }
    return fmt::format(
        "The driver changed{}: its library's SHA-256 went from {} to {}.",
        version.known() ? ", although its version still reads " + show_values(version.baseline) : "",
        show_values(hash.baseline), show_values(hash.candidate));
}

std::string no_change_summary(const Contrast& version, const Contrast& path,
                              const std::vector<std::string>& changed_libraries) {
    if (!changed_libraries.empty()) {
        return fmt::format("The driver's own library did not change, but what is loaded with it did: {}.",
                           fmt::join(changed_libraries, ", "));
    }
    const char* although = path.differs() ? ", although its path differs" : "";
    return fmt::format("The driver did not change: both sides mapped the same library, byte for byte{}.",
                       version.differs() ? ", although its version text differs" : although);
}

}  // namespace

std::string driver_hash(const JudgedRun& run) {
    const auto found = std::ranges::find(run.manifest.libraries, run.manifest.device.library, &Library::path);
    return found == run.manifest.libraries.end() ? "" : found->sha256.substr(0, hash_digits_shown);
}

DriverIdentity compare_drivers(const Side& baseline, const Side& candidate) {
    const Contrast hash = contrast("Driver's SHA-256", driver_cause, baseline, candidate, driver_hash);
    const Contrast version =
        contrast("Driver version", hash.known() ? "" : driver_cause, baseline, candidate,
                 [](const JudgedRun& run) { return run.manifest.device.driver_version; });
    const Contrast path = contrast("Driver library", "", baseline, candidate,
                                   [](const JudgedRun& run) { return run.manifest.device.library; });
    DriverIdentity driver{.contrasts = {version, hash, path}};
    if (!hash.known() && !version.differs()) {
        driver.finding =
            not_measured("sides/driver", "Whether the driver changed is unknown: a side has no hash of it.");
        return driver;
    }
    const bool changed = !hash.known() || hash.differs();
    driver.changed = changed;

    std::vector<std::string> changed_libraries;
    if (hash.known()) {
        const std::map<std::string, Contrast> libraries = loaded_libraries(baseline, candidate, changed);
        for (const auto& [stem, library] : libraries) {
            if (library.differs()) {
                driver.contrasts.push_back(library);
                changed_libraries.push_back(stem);
            }
        }
        driver.contrasts.push_back(one_sided_libraries(libraries, changed));
    }
    driver.finding = {.id = "sides/driver",
                      .summary = changed ? change_summary(hash, version)
                                         : no_change_summary(version, path, changed_libraries),
                      .details = {{"changed", changed}, {"libraries_changed", !changed_libraries.empty()}}};
    if (!changed) {
        driver.finding.remedy =
            "If you meant to test a new driver, the old one is still in use: `tickproof doctor` shows which "
            "library is loaded.";
        driver.notice = driver.finding.summary;
    }
    return driver;
}

}  // namespace tickproof
