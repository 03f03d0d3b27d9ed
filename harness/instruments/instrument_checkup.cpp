#include "instruments/instrument_checkup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "instruments/clock_probes.hpp"
#include "instruments/counters.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

// The best of a few bursts, since any one may be interrupted.
double quickest_read_ns(const HostClock& clock) {
    constexpr int bursts = 8;
    constexpr std::int64_t reads = 256;
    std::int64_t quickest_ns = second;
    for (int burst = 0; burst < bursts; ++burst) {
        quickest_ns = std::min(quickest_ns, read_burst(clock, reads).elapsed_ns);
    }
    return static_cast<double>(quickest_ns) / reads;
}

std::string state_of(const Count& count) {
    if (count.obstacle) {
        return fmt::format("not counted ({}). {}", name_of(*count.obstacle), count.reason);
    }
    return count.scope == Scope::user ? "counted in user space only." : "counted.";
}

}  // namespace

Checkup check_host_clocks() {
    Checkup checkup;
    for (const HostClock& clock : host_clocks()) {
        std::string text = fmt::format("{}: a read costs {}", clock.name, show_time(quickest_read_ns(clock)));
        if (clock.claimed_tick_ns) {
            text += "; it claims a tick of " + show_time(static_cast<double>(*clock.claimed_tick_ns));
        }
        checkup.push_back({"clocks", text + "."});
    }
    return checkup;
}

Checkup check_counters(const CounterHost& host) {
    Events tried = default_events();
    tried.insert(tried.end(), default_system_events().begin(), default_system_events().end());
    tried.insert(tried.end(), {"msr/tsc/", "fp-operations"});
    const auto counters = open_counters(tried, {}, host);
    Trial trial;
    counters->start();
    counters->stop(trial);
    // Events in one state share a line.
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> events_by_state;
    for (const Count& count : trial.counts) {
        Events& events = events_by_state[{state_of(count), count.remedy}];
        if (events.empty() || events.back() != count.event) {
            events.push_back(count.event);
        }
    }
    Checkup checkup;
    for (const auto& [state, events] : events_by_state) {
        checkup.push_back(
            {"counters", fmt::format("{}: {}", fmt::join(events, ", "), state.first), state.second});
    }
    return checkup;
}

}  // namespace tickproof
