#include "counters/perf/generic_events.hpp"

#include <fmt/format.h>
#include <perfmon/perf_event.h>

namespace tickproof {
namespace {

using GenericEvents = std::map<std::string, Encoding>;
using NamedConfigs = std::initializer_list<std::pair<const char*, std::uint64_t>>;

void add_software_events(GenericEvents& events) {
    for (const auto& [name, config] : NamedConfigs{{"cpu-clock", PERF_COUNT_SW_CPU_CLOCK},
                                                   {"task-clock", PERF_COUNT_SW_TASK_CLOCK},
                                                   {"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
                                                   {"faults", PERF_COUNT_SW_PAGE_FAULTS},
                                                   {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN},
                                                   {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
                                                   {"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES},
                                                   {"cs", PERF_COUNT_SW_CONTEXT_SWITCHES},
                                                   {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
                                                   {"migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
                                                   {"alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS},
                                                   {"emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS}}) {
        Encoding& encoding =
            events[name] = {.type = PERF_TYPE_SOFTWARE, .config = {config}, .pmu = "software"};
        encoding.unit = is_software_clock(encoding) ? "ns" : "";
    }
}

void add_hardware_events(GenericEvents& events) {
    for (const auto& [name, config] :
         NamedConfigs{{"cycles", PERF_COUNT_HW_CPU_CYCLES},
                      {"cpu-cycles", PERF_COUNT_HW_CPU_CYCLES},
                      {"instructions", PERF_COUNT_HW_INSTRUCTIONS},
                      {"cache-references", PERF_COUNT_HW_CACHE_REFERENCES},
                      {"cache-misses", PERF_COUNT_HW_CACHE_MISSES},
                      {"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
                      {"branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
                      {"branch-misses", PERF_COUNT_HW_BRANCH_MISSES},
                      {"bus-cycles", PERF_COUNT_HW_BUS_CYCLES},
                      {"stalled-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
                      {"stalled-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
                      {"ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES}}) {
        events[name] = {.type = PERF_TYPE_HARDWARE, .config = {config}, .pmu = "cpu"};
    }
}

// The config has a byte each for the cache, the operation and the result, numbered in these orders.
void add_cache_events(GenericEvents& events) {
    constexpr std::array caches{"l1-dcache", "l1-icache", "llc", "dtlb", "itlb", "branch", "node"};
    constexpr std::array<std::array<const char*, 2>, 3> outcomes{
        {{"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}}};
    for (std::size_t cache = 0; cache < caches.size(); ++cache) {
        for (std::size_t operation = 0; operation < outcomes.size(); ++operation) {
            for (const std::size_t result : {0, 1}) {
                events[fmt::format("{}-{}", caches.at(cache), outcomes.at(operation).at(result))] = {
                    .type = PERF_TYPE_HW_CACHE,
                    .config = {cache | operation << 8U | result << 16U},
                    .pmu = "cpu"};
            }
        }
    }
}

bool is_software_event(const Encoding& encoding, std::uint64_t config) {
    return encoding.type == PERF_TYPE_SOFTWARE && encoding.config[0] == config;
}

}  // namespace

const GenericEvents& generic_events() {
    static const GenericEvents all = [] {
        GenericEvents events;
        add_software_events(events);
        add_hardware_events(events);
        add_cache_events(events);
        return events;
    }();
    return all;
}

bool happens_only_in_kernel(const Encoding& encoding) {
    return is_software_event(encoding, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software_event(encoding, PERF_COUNT_SW_CPU_MIGRATIONS) || encoding.type == PERF_TYPE_TRACEPOINT;
}

bool is_software_clock(const Encoding& encoding) {
    return is_software_event(encoding, PERF_COUNT_SW_TASK_CLOCK) ||
           is_software_event(encoding, PERF_COUNT_SW_CPU_CLOCK);
}

}  // namespace tickproof
