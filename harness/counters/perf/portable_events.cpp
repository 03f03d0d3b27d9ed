#include "counters/perf/portable_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "counters/perf/cpu_model.hpp"
#include "counters/perf/memory_traffic.hpp"
#include "counters/perf/refusals.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

using Root = std::filesystem::path;

Encodings package_energy(const Pmus& pmus, const Root& root) {
    const Encodings packages = listed_on(pmus, "power", "energy-pkg");
    if (packages.empty() && cpu_model(root).arm) {
        throw Refusal(Obstacle::hardware, "Arm CPUs give perf no counter of package energy.",
                      "Read the board's power from /sys/class/hwmon or from its management controller.");
    }
    if (packages.empty()) {
        throw missing_system_pmu("counter of package energy", root);
    }
    return in_unit(packages, 1, "J");
}

// The kernel's names for the Intel cores that have FP_ARITH_INST_RETIRED.
bool counts_intel_arithmetic(const Pmu& core) {
    constexpr std::array generations{"broadwell", "skylake", "icelake", "sapphire_rapids", "granite_rapids"};
    return core.name == "cpu_core" ||
           std::ranges::count(generations, sysfs::text(core.folder / "caps/pmu_name").value_or("")) > 0;
}

Encodings floating_point_operations(const Pmus& pmus, const Root& root) {
    Pmus cores = pmus_called(pmus, "cpu");
    if (cores.empty()) {
        throw missing_core_pmu(root);
    }
    constexpr int first_zen_family = 0x17;
    constexpr int first_zen2_model = 0x30;
    if (const CpuModel cpu = cpu_model(root);
        cpu.vendor == "AuthenticAMD" && cpu.family >= first_zen_family) {
        // Only the first Zen tells double precision apart. None tells scalar from packed in this event.
        const bool first_zen = cpu.family == first_zen_family && cpu.model < first_zen2_model;
        return encode_on_each(cores, first_zen ? "event=0x3,umask=0xf0" : "event=0x3,umask=0xf");
    }
    std::erase_if(cores, std::not_fn(counts_intel_arithmetic));
    if (cores.empty()) {
        throw Refusal(Obstacle::hardware, "No event for floating-point operations is known on this CPU.",
                      fmt::format("If its manual has one, name it as `{}`.", raw_core_form(root)));
    }
    return encode_on_each(cores, "event=0xc7,umask=0x1");
}

// Cascade Lake, Ice Lake or Sapphire Rapids, as 0, 1 or 2.
std::size_t persistent_memory_generation(const CpuModel& cpu) {
    constexpr int first_cascade_lake_stepping = 5;  // Skylake has the same model
    if (cpu.is_intel({0x55}) && cpu.stepping >= first_cascade_lake_stepping) {
        return 0;
    }
    if (cpu.is_ice_lake_server()) {
        return 1;
    }
    if (cpu.is_sapphire_rapids()) {
        return 2;
    }
    throw Refusal(Obstacle::hardware, "This CPU has no counters for persistent memory.",
                  "Use a Cascade Lake, Ice Lake or Sapphire Rapids server.");
}

// libpfm4 4.13 has none of these. Whole configs, because some kernels' format files list too few umask bits.
PortableEvent persistent_memory_event(const std::string& description, const std::string& family,
                                      std::array<std::uint64_t, 3> config_by_generation) {
    return {description, [=](const Pmus& pmus, const Root& root) {
                const std::uint64_t config =
                    config_by_generation.at(persistent_memory_generation(cpu_model(root)));
                const Pmus boxes = pmus_called(pmus, family);
                if (boxes.empty()) {
                    throw missing_system_pmu(family + " PMU", root);
                }
                return encode_on_each(boxes, fmt::format("config={}", config));
            }};
}

}  // namespace

const std::map<std::string, PortableEvent>& portable_events() {
    static const std::map<std::string, PortableEvent> events{
        {"memory-read",
         {"Bytes that the memory controllers read",
          [](const Pmus& pmus, const Root& root) { return memory_traffic(pmus, root, false); }}},
        {"memory-write",
         {"Bytes that the memory controllers wrote",
          [](const Pmus& pmus, const Root& root) { return memory_traffic(pmus, root, true); }}},
        {"package-energy", {"Joules that the CPU packages used", package_energy}},
        {"fp-operations",
         {"Retired scalar double operations; on AMD, other floating-point operations too",
          floating_point_operations}},
        {"unc_m_pmm_rpq_inserts", persistent_memory_event("64-byte reads queued for persistent memory",
                                                          "uncore_imc", {0xe3, 0xe3, 0xe3})},
        {"unc_m_pmm_wpq_inserts", persistent_memory_event("64-byte writes queued for persistent memory",
                                                          "uncore_imc", {0xe7, 0xe7, 0xe7})},
        {"unc_m2m_imc_reads.to_pmm",
         persistent_memory_event("Reads sent from the mesh to persistent memory", "uncore_m2m",
                                 {0x837, 0x7'0000'2037, 0x3'0000'2024})},
        {"unc_m2m_imc_writes.to_pmm",
         persistent_memory_event("Writes sent from the mesh to persistent memory", "uncore_m2m",
                                 {0x2038, 0x1c'0000'8038, 0x18'0000'8025})}};
    return events;
}

}  // namespace tickproof
