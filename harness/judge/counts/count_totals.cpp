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

// A task is on one kind of core at a time, so only together do those counters fill the enabled time.
class CoreTypeSum {
public:
    void add(const Count& count, double value) {
        shortest_enabled_ns_ =
            parts_ == 0 ? count.enabled_ns : std::min(shortest_enabled_ns_, count.enabled_ns);
        ++parts_;
        value_ += value;
        running_ns_ += count.running_ns;
        if (count.running_ns > 0) {
            ++parts_that_ran_;
            own_shares_ += share_of(count.running_ns, count.enabled_ns);
        }
    }

    // The kinds are read one inside another, so each has its own enabled time. After a move between them
    // their own shares need not add up to 1, but they must still fill the innermost window.
    double running_share() const {
        const bool filled = parts_that_ran_ != 1 && running_ns_ >= shortest_enabled_ns_;
        return filled ? 1 : std::min(1.0, own_shares_);
    }

    // A run that stored one kind alone does not say how much of the missing time passed on another.
    double estimated() const { return parts_ > 1 ? value_ / running_share() : value_; }

private:
    int parts_ = 0;
    int parts_that_ran_ = 0;
    double value_ = 0;
    double own_shares_ = 0;
    std::int64_t running_ns_ = 0;
    std::int64_t shortest_enabled_ns_ = 0;
};

}  // namespace

CountTotal total_of(std::span<const Count> counts, std::string_view event, int window) {
    CountTotal total;
    CoreTypeSum core_types;
    for (const Count& count : counts) {
        if (count.event != event || count.window != window) {
            continue;
        }
        if (!count.raw) {
            return {.reason = count.reason, .remedy = count.remedy, .obstacle = count.obstacle};
        }
        total.unit = count.unit;
        total.snapshot = count.snapshot;
        total.user_only = total.user_only || count.scope == Scope::user;
        total.value = total.value.value_or(0);
        const double value = static_cast<double>(*count.raw) * count.scale;
        if (count.one_core_type) {
            core_types.add(count, value);
            continue;
        }
        const double share = share_of(count.running_ns, count.enabled_ns);
        total.running_share = std::min(total.running_share, share);
        const double estimated = share > 0 && !count.snapshot ? value / share : value;
        *total.value += estimated;
        if (count.socket) {
            total.by_socket[*count.socket] += estimated;
        }
    }
    if (!total.value) {
        return {.reason = "The trial did not count it."};
    }
    total.running_share = std::min(total.running_share, core_types.running_share());
    if (total.running_share == 0) {
        return {.reason = "The kernel never scheduled the counter.",
                .remedy = "Count fewer events, or stop what else holds the PMU."};
    }
    *total.value += core_types.estimated();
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
        values.push_back(sum / (windows.front().snapshot ? static_cast<double>(windows.size()) : divisor));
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
