#include "counters/perf/memory_traffic.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "counters/perf/cpu_model.hpp"
#include "counters/perf/refusals.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

constexpr double bytes_a_cas_command = 64;
constexpr double bytes_an_hbm_cas_command = 32;

// As Intel numbers them from Sapphire Rapids on.
Encodings cas_commands(const Pmus& boxes, int scheduler, bool writes, double bytes) {
    const std::string terms = fmt::format("event={},umask={}", 5 + scheduler, writes ? "0xf0" : "0xcf");
    return in_unit(encode_on_each(boxes, terms), bytes, "B");
}

// Granite Rapids, Sierra Forest, Grand Ridge and Clearwater Forest. Kernels before 2026 list the first
// scheduler's counts as cas_count_read and cas_count_write, and not the second's.
bool has_two_schedulers(const CpuModel& cpu) {
    return cpu.is_intel({0xad, 0xae, 0xaf, 0xb6, 0xdd});
}

Encodings intel_dram_traffic(const Pmus& pmus, const CpuModel& cpu, bool writes) {
    const char* const direction = writes ? "write" : "read";
    const Pmus controllers = pmus_called(pmus, "uncore_imc");
    Encodings halves;
    for (const int half : {0, 1}) {
        const std::string event = fmt::format("cas_count_{}_sch{}", direction, half);
        std::ranges::move(has_two_schedulers(cpu)
                              ? cas_commands(controllers, half, writes, bytes_a_cas_command)
                              : in_unit(listed_on(pmus, "uncore_imc", event), mebibyte, "B"),
                          std::back_inserter(halves));
    }
    if (!halves.empty()) {
        return halves;
    }
    // Earlier servers, older clients and newer clients. Some CPUs list two, and only one may be taken.
    for (const auto& [family, event] :
         {std::pair{"uncore_imc", fmt::format("cas_count_{}", direction)},
          std::pair{"uncore_imc", fmt::format("data_{}s", direction)},
          std::pair{"uncore_imc_free_running", fmt::format("data_{}", direction)}}) {
        if (const Encodings in_mebibytes = listed_on(pmus, family, event); !in_mebibytes.empty()) {
            return in_unit(in_mebibytes, mebibyte, "B");
        }
    }
    return {};
}

// A Xeon Max may have no other memory. Its controllers list no events, and older kernels only number them.
Encodings hbm_traffic(const Pmus& pmus, const std::filesystem::path& root, const CpuModel& cpu, bool writes) {
    if (!cpu.is_sapphire_rapids()) {
        return {};
    }
    for (const char* family : {"uncore_hbm", "uncore_type_14"}) {
        if (const Pmus boxes = pmus_called(pmus, family); !boxes.empty()) {
            return cas_commands(boxes, 0, writes, bytes_an_hbm_cas_command);
        }
    }
    if (boost::icontains(cpu.name, " max ")) {
        throw missing_system_pmu("PMU of this CPU's HBM controllers", root);
    }
    return {};
}

Refusal missing_controllers(const Pmus& pmus, const std::filesystem::path& root, const CpuModel& cpu) {
    if (cpu.vendor == "AuthenticAMD" && !pmus_called(pmus, "amd_df").empty()) {
        return {Obstacle::hardware, "The kernel shows AMD's data fabric but no memory controllers.",
                "The amd_umc PMUs need Zen 4 or later, and a kernel that has their driver."};
    }
    std::set<std::string> families;
    for (const Pmu& pmu : pmus) {
        // Statistical profiling and tracing have a cpumask too, but list no events.
        if (cpu.arm && pmu.places.front().cpu && !pmu.events().empty()) {
            families.insert(pmu.family());
        }
    }
    if (!families.empty()) {
        return {Obstacle::library, "tickproof knows no event for memory traffic on Arm.",
                fmt::format("Look for one in `tickproof list`, under {}.", fmt::join(families, ", "))};
    }
    return missing_system_pmu("PMU of a memory controller", root);
}

}  // namespace

Encodings memory_traffic(const Pmus& pmus, const std::filesystem::path& root, bool writes) {
    const CpuModel cpu = cpu_model(root);
    Encodings encodings = intel_dram_traffic(pmus, cpu, writes);
    std::ranges::move(hbm_traffic(pmus, root, cpu, writes), std::back_inserter(encodings));
    if (!encodings.empty()) {
        return encodings;
    }
    if (const Pmus controllers = pmus_called(pmus, "amd_umc"); !controllers.empty()) {
        return in_unit(encode_on_each(controllers, writes ? "event=0xa,rdwrmask=2" : "event=0xa,rdwrmask=1"),
                       bytes_a_cas_command, "B");
    }
    throw missing_controllers(pmus, root, cpu);
}

}  // namespace tickproof
