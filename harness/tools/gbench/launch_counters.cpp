#include "tools/gbench/launch_counters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "counters/gpu/counters.hpp"
#include "counters/papi_counters.hpp"
#include "judge/counts/count_totals.hpp"
#include "model/error.hpp"
#include "model/units.hpp"

namespace tickproof {

LaunchCounters::LaunchCounters(const std::string& names, const CounterHost& host) {
    const Events events = names.empty() ? Events{} : named_events({names});
    for (const std::string& event : events) {
        // PAPI would miss the threads that the driver has already started, and a GPU's sampler cannot
        // restart.
        if (is_papi_event(event) || is_gpu_event(event)) {
            throw Error("count " + event, "only perf events are counted inside a benchmark",
                        "Count it with `tickproof run --workload FILE -e EVENT`.");
        }
        sums_[event] = {};
    }
    counters_ = open_counters(events, {}, host);
}

void LaunchCounters::stop() {
    window_.counts.clear();
    counters_->stop(window_);
    ++windows_;
    for (auto& [event, sum] : sums_) {
        const CountTotal total = total_of(window_.counts, event);
        if (!total.value) {
            throw Error("count " + event, total.reason, total.remedy);
        }
        sum.value += *total.value;
        sum.running_share += total.running_share;
    }
    for (const Count& count : window_.counts) {
        sums_.at(count.event).user_only = count.scope == Scope::user;
    }
}

std::map<std::string, double> LaunchCounters::means() const {
    // A launch is shorter than the kernel's turn of multiplexing, so scaling up would be a guess.
    constexpr double least_running_share = 0.99;
    std::map<std::string, double> by_name;
    for (const auto& [event, sum] : sums_) {
        if (sum.running_share < least_running_share * windows_) {
            throw Error(
                "count " + event,
                fmt::format("it ran for only {} of the time", show_percent(sum.running_share / windows_)),
                "Count fewer events, or stop what else holds the PMU.");
        }
        const bool narrowed = sum.user_only && !event.ends_with(":u") && !event.ends_with("/u");
        by_name[narrowed ? event + ":u" : event] = sum.value / windows_;
    }
    return by_name;
}

}  // namespace tickproof
