#include "tools/audit/readers/perf_hybrid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace tickproof {
namespace {

// Some versions cut each share down to a whole percent, and a move between cores is counted on neither.
constexpr double hybrid_share_slack = 0.015;

// "cpu_atom" of "cpu_atom/cycles/"; empty for an event that is not on a kind of core.
std::string_view core_pmu_of(std::string_view event) {
    constexpr std::array<std::string_view, 6> prefixes{"cpu_core/", "cpu_atom/", "cpu_lowpower/",
                                                       "armv8_",    "armv9_",    "apple_"};
    const bool of_cores =
        event.find('/') != std::string_view::npos &&
        std::ranges::any_of(prefixes, [&](std::string_view prefix) { return event.starts_with(prefix); });
    return of_cores ? event.substr(0, event.find('/')) : std::string_view();
}

// There each kind of core counts all the time, so two halves are two multiplexed counters.
bool counts_whole_cpus(const ImportedCount& count) {
    return count.command == "system wide" || count.command.starts_with("CPU(s) ") ||
           count.place.starts_with("CPU") || count.place.starts_with('S') || count.place.starts_with('N') ||
           !count.cgroup.empty() || count.event == "cpu-clock";
}

void unscale_parts(const std::vector<ImportedCount*>& parts) {
    double whole = 0;
    std::set<std::string_view> kinds;
    for (const ImportedCount* part : parts) {
        whole += part->running_share.value_or(0);
        kinds.insert(core_pmu_of(part->event));
    }
    const bool supported = std::ranges::all_of(
        parts, [](const ImportedCount* part) { return part->value || part->absence == "not counted"; });
    if (parts.size() < 2 || kinds.size() != parts.size() || !supported ||
        std::abs(whole - 1) > hybrid_share_slack) {
        return;
    }
    for (ImportedCount* part : parts) {
        // "Not counted" then means that the program never ran on that kind.
        part->core_share = part->running_share.value_or(0);
        part->value = std::round(part->value.value_or(0) * *part->core_share);
        part->running_share = 1;
    }
}

}  // namespace

void unscale_hybrid_counts(std::vector<ImportedCount>& counts) {
    std::set<std::size_t> runs_of_whole_cpus;
    std::map<std::tuple<std::size_t, double, std::string, std::string>, std::vector<ImportedCount*>> events;
    for (ImportedCount& count : counts) {
        if (counts_whole_cpus(count)) {
            runs_of_whole_cpus.insert(count.run);
        } else if (const std::string_view pmu = core_pmu_of(count.event); !pmu.empty()) {
            events[{count.run, count.time_s.value_or(0), count.place, count.event.substr(pmu.size())}]
                .push_back(&count);
        }
    }
    for (const auto& [event, parts] : events) {
        if (!runs_of_whole_cpus.contains(parts.front()->run)) {
            unscale_parts(parts);
        }
    }
}

}  // namespace tickproof
