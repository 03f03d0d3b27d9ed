#include "system/machine.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>
#include <sstream>

#include "model/units.hpp"
#include "system/files.hpp"
#include "system/load_meter.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

using Fact = std::optional<std::string>;

Fact os_name(const std::filesystem::path& root) {
    Fact name = sysfs::field(root / "etc/os-release", "PRETTY_NAME", '=');
    if (name && name->size() >= 2 && name->starts_with('"')) {
        return name->substr(1, name->size() - 2);
    }
    return name;
}

Fact cpu_name(const std::filesystem::path& cpuinfo) {
    if (Fact name = sysfs::field(cpuinfo, "model name")) {
        return name;
    }
    // arm64 gives codes and no name.
    const Fact implementer = sysfs::field(cpuinfo, "CPU implementer");
    const Fact part = sysfs::field(cpuinfo, "CPU part");
    if (implementer && part) {
        return fmt::format("Arm implementer {} part {}", *implementer, *part);
    }
    return std::nullopt;
}

Fact on_or_off(std::optional<std::int64_t> flag, std::int64_t means_on = 1) {
    if (!flag) {
        return std::nullopt;
    }
    return *flag == means_on ? "on" : "off";
}

// Each frequency domain has its own, and they can differ.
Fact governors(const std::filesystem::path& cpus) {
    std::set<std::string> names;
    for (const auto& policy : sysfs::entries(cpus / "cpufreq")) {
        if (const Fact name = sysfs::text(policy / "scaling_governor")) {
            names.insert(*name);
        }
    }
    if (names.empty()) {
        return std::nullopt;
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

Fact turbo(const std::filesystem::path& cpus) {
    if (Fact intel = on_or_off(sysfs::number(cpus / "intel_pstate/no_turbo"), 0)) {
        return intel;
    }
    return on_or_off(sysfs::number(cpus / "cpufreq/boost"));
}

// Rounded, because what the kernel reserves differs a little from boot to boot.
Fact memory_size(const std::filesystem::path& root) {
    std::istringstream total(sysfs::field(root / "proc/meminfo", "MemTotal").value_or(""));
    double kibibytes = 0;
    if (!(total >> kibibytes)) {
        return std::nullopt;
    }
    return show_bytes(kibibytes * kibibyte);
}

Fact hypervisor(const std::filesystem::path& root) {
    if (Fact type = sysfs::text(root / "sys/hypervisor/type")) {
        return type;
    }
    const Fact flags = sysfs::field(root / "proc/cpuinfo", "flags");
    if (!flags) {
        return std::nullopt;
    }
    if ((" " + *flags + " ").find(" hypervisor ") == std::string::npos) {
        return "none";
    }
    return sysfs::text(root / "sys/class/dmi/id/sys_vendor").value_or("present");
}

Fact module_version(const std::filesystem::path& folder) {
    if (!present(folder)) {
        return std::nullopt;
    }
    // A module from the kernel's own tree states no version.
    return sysfs::text(folder / "version").value_or("as the kernel");
}

// Workers inherit this process's environment.
Fact opencl_layers(const std::filesystem::path& root) {
    constexpr std::string_view assignment = "OPENCL_LAYERS=";
    std::ifstream environment(root / "proc/self/environ");
    if (!environment) {
        return std::nullopt;
    }
    for (std::string entry; std::getline(environment, entry, '\0');) {
        if (entry.starts_with(assignment) && entry != assignment) {
            return entry.substr(assignment.size());
        }
    }
    return "none";
}

}  // namespace

Machine describe_machine(const std::filesystem::path& root) {
    Machine machine;
    const auto note = [&machine](const std::string& key, const Fact& fact) {
        if (fact) {
            machine[key] = *fact;
        }
    };
    const auto kernel = root / "proc/sys/kernel";
    const auto cpus = root / "sys/devices/system/cpu";
    note("hostname", sysfs::text(kernel / "hostname"));
    note("os", os_name(root));
    note("kernel", sysfs::text(kernel / "osrelease"));
    note("cpu", cpu_name(root / "proc/cpuinfo"));
    note("microcode", sysfs::field(root / "proc/cpuinfo", "microcode"));
    note("bios", sysfs::text(root / "sys/class/dmi/id/bios_version"));
    note("cpus", sysfs::field(root / "proc/self/status", "Cpus_allowed_list"));
    if (const std::optional<double> quota = CpuQuota(root).cpus()) {
        machine["cpu_quota"] = fmt::format("{:g} CPUs", *quota);
    }
    note("smt", on_or_off(sysfs::number(cpus / "smt/active")));
    note("governor", governors(cpus));
    note("turbo", turbo(cpus));
    note("clocksource",
         sysfs::text(root / "sys/devices/system/clocksource/clocksource0/current_clocksource"));
    note("memory", memory_size(root));
    note("hypervisor", hypervisor(root));
    note("perf_event_paranoid", sysfs::text(kernel / "perf_event_paranoid"));
    note("layers", opencl_layers(root));
    for (const std::string name : {"nvidia", "nouveau", "amdgpu", "radeon", "i915", "xe"}) {
        note("module_" + name, module_version(root / "sys/module" / name));
    }
    // Both folders name a card by its PCI address.
    for (const auto& card : sysfs::entries(root / "proc/driver/nvidia/gpus")) {
        const Fact version = sysfs::field(card / "information", "Video BIOS");
        // The driver prints question marks until it has started the card.
        if (version && !version->starts_with('?')) {
            note("vbios_" + card.filename().string(), version);
        }
    }
    for (const auto& card : sysfs::entries(root / "sys/bus/pci/devices")) {
        note("vbios_" + card.filename().string(), sysfs::text(card / "vbios_version"));
    }
    return machine;
}

}  // namespace tickproof
