#include "audit/event_tally.hpp"

#include <algorithm>
#include <cmath>

namespace tickproof {

CountTally tally_counts(std::span<const ImportedCount> counts) {
    CountTally tally;
    std::map<std::string, std::size_t> events;
    std::map<std::string, std::size_t> places;
    std::map<std::pair<std::size_t, double>, std::size_t> intervals;
    std::map<std::size_t, double> last_end_s;  // of each run
    for (const ImportedCount& count : counts) {
        const auto [position, new_event] = events.try_emplace(count.event, events.size());
        if (new_event) {
            tally.events.push_back({.event = count.event, .unit = count.unit});
        }
        EventTally& event = tally.events[position->second];
        const double value = count.value.value_or(NAN);
        ++event.readings;
        event.by_run[count.run] += value;
        if (count.value) {
            event.counted_sum += value;
        } else {
            ++event.absent;
            event.absence = count.absence;
        }
        if (count.running_share) {
            event.least_running = std::min(event.least_running.value_or(1), *count.running_share);
        }
        event.error_share = std::max(event.error_share, count.error_share);
        if (!count.place.empty()) {
            const auto [place, new_place] = places.try_emplace(count.place, places.size());
            if (new_place) {
                tally.places.push_back(count.place);
            }
            event.by_place[place->second] += value;
        }
        if (count.time_s) {
            const auto [interval, new_interval] =
                intervals.try_emplace({count.run, *count.time_s}, intervals.size());
            if (new_interval) {
                tally.intervals.push_back({*count.time_s, *count.time_s - last_end_s[count.run]});
                last_end_s[count.run] = *count.time_s;
            }
            event.by_interval[interval->second] += value;
        }
    }
    return tally;
}

std::string_view place_noun(const CountTally& tally) {
    // perf writes CPU3, S0-D0-C3 and S0.
    const std::string place = tally.places.empty() ? "" : tally.places.front();
    if (place.starts_with("CPU")) {
        return "CPU";
    }
    if (place.starts_with('S') && place.find("-C") != std::string::npos &&
        place.find("-CLS") == std::string::npos) {
        return "core";
    }
    return place.starts_with('S') && place.find('-') == std::string::npos ? "socket" : "part";
}

}  // namespace tickproof
