#include "counters/perf/core_types.hpp"

#include <fmt/format.h>
#include <perfmon/perf_event.h>

#include <algorithm>

#include "counters/perf/generic_events.hpp"
#include "counters/perf/refusals.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// What Arm's drivers count for each generic event, by the names that they list. The first listed is taken.
constexpr auto arm_event_names = std::to_array<std::pair<const char*, const char*>>({
    {"cycles", "cpu_cycles"},
    {"cycles", "cycles"},
    {"instructions", "inst_retired"},
    {"instructions", "instructions"},
    {"cache-references", "l1d_cache"},
    {"cache-misses", "l1d_cache_refill"},
    {"branches", "br_retired"},
    {"branches", "pc_write_retired"},
    {"branch-misses", "br_mis_pred"},
    {"bus-cycles", "bus_cycles"},
    {"stalled-cycles-frontend", "stall_frontend"},
    {"stalled-cycles-backend", "stall_backend"},
    {"l1-dcache-loads", "l1d_cache"},
    {"l1-dcache-load-misses", "l1d_cache_refill"},
    {"l1-icache-loads", "l1i_cache"},
    {"l1-icache-load-misses", "l1i_cache_refill"},
    {"dtlb-loads", "l1d_tlb"},
    {"dtlb-load-misses", "l1d_tlb_refill"},
    {"itlb-loads", "l1i_tlb"},
    {"itlb-load-misses", "l1i_tlb_refill"},
    {"llc-loads", "ll_cache_rd"},
    {"llc-load-misses", "ll_cache_miss_rd"},
    {"branch-loads", "br_pred"},
    {"branch-load-misses", "br_mis_pred"},
});

std::optional<std::uint64_t> listed_config_of(const Encoding& generic, const Pmu& pmu) {
    for (const auto& [name, listed] : arm_event_names) {
        const Encoding& known = generic_events().at(name);
        if (known.type == generic.type && known.config == generic.config && pmu.has_event(listed)) {
            return pmu.encode(listed).front().config[0];
        }
    }
    return std::nullopt;
}

Encoding on_core_type(const Encoding& encoding, const Pmu& pmu) {
    Encoding part = pmu.places.front();
    part.config = encoding.config;
    part.exclude_user = encoding.exclude_user;
    part.exclude_kernel = encoding.exclude_kernel;
    if (encoding.type != PERF_TYPE_RAW) {
        part.type = encoding.type;
        part.config[0] |= std::uint64_t{pmu.type()} << pmu_type_shift;
        part.listed_config = listed_config_of(encoding, pmu);
    }
    return part;
}

// An Arm core says which of the architecture's first 64 events it implements, and the kernel lists just
// those, but for the software increment and the chain. Asked for another by number, it counts zero.
bool arm_core_lacks(const Pmu& core, std::uint64_t config) {
    constexpr std::uint64_t chain = 0x1E;
    constexpr std::uint64_t first_unlisted = 0x40;
    const std::uint64_t number = config & 0xFFFFU;
    return core.name.starts_with("armv") && core.has_event("cpu_cycles") && number > 0 && number != chain &&
           number < first_unlisted && std::ranges::none_of(core.events(), [&](const std::string& event) {
               return core.encode(event).front().config[0] == number;
           });
}

}  // namespace

void drop_unimplemented(Encodings& encodings, const Pmus& pmus) {
    const Pmus cores = pmus_called(pmus, "cpu");
    std::erase_if(encodings, [&](const Encoding& encoding) {
        return std::ranges::any_of(cores, [&](const Pmu& core) {
            return (encoding.type == core.type() || encoding.type == PERF_TYPE_RAW) &&
                   arm_core_lacks(core, encoding.config[0]);
        });
    });
    if (encodings.empty()) {
        throw no_such_event();
    }
}

Encodings on_each_core_type(const Encoding& encoding, const Pmus& pmus) {
    Encodings encodings;
    for (const Pmu& pmu : pmus) {
        if (pmu.hybrid && encoding.type != PERF_TYPE_SOFTWARE) {
            encodings.push_back(on_core_type(encoding, pmu));
        }
    }
    return encodings.empty() ? Encodings{encoding} : encodings;
}

void add_other_cores(Encodings& encodings, const Pmus& pmus, bool asked) {
    if (!encodings.front().one_core_type) {
        return;
    }
    Pmus others;
    std::vector<std::string> counting_cpus;
    for (const Pmu& core : pmus_called(pmus, "cpu")) {
        if (std::ranges::count(encodings, core.name, &Encoding::pmu) > 0) {
            counting_cpus.push_back(sysfs::text(core.folder / "cpus").value_or(""));
        } else {
            others.push_back(core);
        }
    }
    for (const Pmu& core : others) {
        encodings.push_back(on_core_type(generic_events().at("cycles"), core));
        encodings.back().other_cores = OtherCores{asked, fmt::to_string(fmt::join(counting_cpus, ","))};
    }
}

}  // namespace tickproof
