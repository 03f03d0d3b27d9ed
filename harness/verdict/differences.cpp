#include "verdict/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/lookups.hpp"

namespace tickproof {
namespace {

struct HostSetting {
    const char* key;
    const char* what;
    const char* cause;
};

constexpr std::array<HostSetting, 14> host_settings{{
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

// Kernel modules, and whatever else a run says of its host.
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
    constexpr std::string_view module_prefix = "module_";
    Contrasts contrasts;
    for (const std::string& key : keys) {
        const bool is_module = key.starts_with(module_prefix);
        contrasts.push_back(contrast(is_module ? "Kernel module " + key.substr(module_prefix.size()) : key,
                                     is_module ? module_cause : "", baseline, candidate,
                                     [&](const JudgedRun& run) {
                                         const std::string value = machine_fact(run.manifest, key);
                                         // A run that hashed its driver has looked for modules too.
                                         const bool looked = is_module && !run.manifest.libraries.empty();
                                         return value.empty() && looked ? "not loaded" : value;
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

}  // namespace tickproof
