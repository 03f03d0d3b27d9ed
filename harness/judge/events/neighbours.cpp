#include "judge/events/neighbours.hpp"

#include <algorithm>

namespace tickproof {

void NeighbourTally::add(std::span<const BatchReading> batch) {
    constexpr double spreads_to_stand_out = 4;
    const auto is_short = [](const BatchReading& command) { return command.reading_ns < command.least_ns; };
    for (auto first = std::ranges::find_if(batch, is_short); first != batch.end();) {
        const auto after = std::find_if_not(first, batch.end(), is_short);
        double lost_ns = 0;
        for (const BatchReading& command : std::span(first, after)) {
            lost_ns += command.usual_ns - command.reading_ns;
            ++short_readings;
        }
        bool visible = false;
        bool gained = false;
        for (const auto neighbour : {first == batch.begin() ? batch.end() : first - 1, after}) {
            if (neighbour != batch.end() && lost_ns > spreads_to_stand_out * neighbour->spread_ns) {
                visible = true;
                gained = gained || neighbour->reading_ns - neighbour->usual_ns > lost_ns / 2;
            }
        }
        decisive += visible ? 1 : 0;
        credited += gained ? 1 : 0;
        first = std::find_if(after, batch.end(), is_short);
    }
}

}  // namespace tickproof
