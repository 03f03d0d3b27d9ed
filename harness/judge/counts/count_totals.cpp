#include "judge/counts/count_totals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stats/summary.hpp"

namespace tickproof {
namespace {

double share_of(std::int64_t running_ns, std::int64_t enabled_ns) {
    return enabled_ns > 0 ? std::min(1.0, static_cast<double>(running_ns) / static_cast<double>(enabled_ns))
                          : 1;
}

}  // namespace

CountTotal total_of(std::span<const Count> counts, std::string_view event, int window) {
    CountTotal total;
    // A task is on one kind of core at a time, so only together do those counters fill the enabled time.
    int core_types = 0;
    double hybrid_value = 0;
    std::int64_t hybrid_running_ns = 0;
    std::int64_t hybrid_enabled_ns = 0;
    for (const Count& count : counts) {
        if (count.event != event || count.window != window) {
            continue;
        }
        if (!count.raw) {
            return {.reason = count.reason, .remedy = count.remedy, .obstacle = count.obstacle};
        }
        total.unit = count.unit;
        total.user_only = total.user_only || count.scope == Scope::user;
        total.value = total.value.value_or(0);
        const double value = static_cast<double>(*count.raw) * count.scale;
        if (count.one_core_type) {
            ++core_types;
            hybrid_value += value;
            hybrid_running_ns += count.running_ns;
            hybrid_enabled_ns = std::max(hybrid_enabled_ns, count.enabled_ns);
            continue;
        }
        const double share = share_of(count.running_ns, count.enabled_ns);
        total.running_share = std::min(total.running_share, share);
        const double estimated = share > 0 ? value / share : 0;
        *total.value += estimated;
        if (count.socket) {
            total.by_socket[*count.socket] += estimated;
        }
    }
    if (!total.value) {
        return {.reason = "The trial did not count it."};
    }
    const double hybrid_share = share_of(hybrid_running_ns, hybrid_enabled_ns);
    total.running_share = std::min(total.running_share, hybrid_share);
    if (total.running_share == 0) {
        return {.reason = "The kernel never scheduled the counter.",
                .remedy = "Count fewer events, or stop what else holds the PMU."};
    }
    // An event of one kind of core is not scaled up: the missing time may have passed on another kind.
    *total.value += core_types > 1 ? hybrid_value / hybrid_share : hybrid_value;
    return total;
}

void CountTally::add(std::span<const CountTotal> windows, double divisor) {
    double sum = 0;
    for (const CountTotal& window : windows) {
        if (!window.value) {
            ++missed;
            gap = {window.reason, window.remedy, window.obstacle};
            return;
        }
        sum += *window.value;
        unit = window.unit;
        running_share = std::min(running_share, window.running_share);
        user_only = user_only || window.user_only;
    }
    if (!windows.empty()) {
        values.push_back(sum / divisor);
    }
}

bool CountTally::is_dead() const {
    return unit.starts_with('J') && maximum(values) == 0;
}

CountGap dead_counter_gap() {
    return {"It never moved, so the hardware does not really count it.",
            "Use bare metal, or count for longer.", Obstacle::hardware};
}

Finding gap_finding(std::string id, const std::string& subject, const CountGap& gap) {
    const std::string obstacle = gap.obstacle ? fmt::format(" ({})", name_of(*gap.obstacle)) : "";
    Finding finding = not_measured(
        std::move(id), fmt::format("{} was not measured{}. {}", subject, obstacle, gap.reason), gap.remedy);
    if (gap.obstacle) {
        finding.details["obstacle"] = std::string(name_of(*gap.obstacle));
    }
    return finding;
}

}  // namespace tickproof
