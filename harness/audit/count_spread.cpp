#include "audit/count_spread.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.hpp"
#include "stats/summary.hpp"

namespace tickproof {
namespace {

// Beyond this standard deviation over the mean, a total no longer describes its parts.
constexpr double uneven_share = 0.25;

// A heat map stays legible up to about this size; the most uneven events are kept.
constexpr std::size_t most_map_rows = 30;
constexpr std::size_t most_map_columns = 128;

struct EventParts {
    std::string event;
    std::map<std::size_t, double> parts;  // each over their mean
    double spread = 0;
};

struct Division {
    std::string name;
    std::string plural;
    Axis axis;
    std::vector<std::string> labels;
    std::string remedy;
};

void add_event_parts(std::vector<EventParts>& events, const std::string& name,
                     std::map<std::size_t, double> parts) {
    std::erase_if(parts, [](const auto& part) { return !std::isfinite(part.second); });
    std::vector<double> values(parts.size());
    std::ranges::transform(parts, values.begin(), [](const auto& part) { return part.second; });
    const double centre = mean(values);
    const double spread = standard_deviation(values) / centre;
    if (std::isfinite(spread)) {
        for (auto& part : parts) {
            part.second /= centre;
        }
        events.push_back({name, std::move(parts), spread});
    }
}

HeatMap parts_map(std::span<const EventParts> events, const Division& division, std::size_t step) {
    HeatMap map{
        .x = division.axis, .y = {"Event"}, .value = {"Over the event's mean", "×"}, .scale_covers = {0, 2}};
    for (std::size_t column = 0; column < division.labels.size(); column += step) {
        map.columns.push_back(division.labels[column]);
    }
    for (const EventParts& event : events.first(std::min(events.size(), most_map_rows))) {
        std::vector<std::vector<double>> columns(map.columns.size());
        for (const auto& [position, value] : event.parts) {
            columns[position / step].push_back(value);
        }
        map.rows.push_back(event.event);
        std::ranges::transform(columns, std::back_inserter(map.cells.emplace_back()), mean);
    }
    return map;
}

Finding evenness_finding(std::vector<EventParts> events, const Division& division) {
    const std::string id = "counters/" + division.name;
    if (events.empty()) {
        return not_measured(id,
                            fmt::format("No event was counted above zero in two full {}.", division.plural));
    }
    std::ranges::stable_sort(events, std::greater(), &EventParts::spread);
    const auto uneven =
        std::ranges::count_if(events, [](const EventParts& event) { return event.spread > uneven_share; });
    const std::string title =
        fmt::format("Between {}, {} of {} vary by over {}", division.plural,
                    uneven == 0 ? "none" : std::to_string(uneven), show_count(std::ssize(events), "event"),
                    show_percent(uneven_share));
    const std::size_t step = (division.labels.size() + most_map_columns - 1) / most_map_columns;
    return {.id = id,
            .verdict = uneven > 0 ? Verdict::limited : Verdict::trusted,
            .value = 100 * events.front().spread,
            .unit = "%",
            .summary = fmt::format("{}; {} varies most, by {}.", title, events.front().event,
                                   show_percent(events.front().spread)),
            .remedy = uneven > 0 ? division.remedy : "",
            .key = true,
            .details = {{"uneven", static_cast<double>(uneven)}},
            .figures = {{.name = "counters-" + division.name,
                         .title = title,
                         .caption = fmt::format(
                             "The most uneven event comes first; an even one has one colour throughout. An "
                             "empty cell has no count.{}",
                             step > 1 ? fmt::format(" A column averages {} {}.", step, division.plural) : ""),
                         .body = parts_map(events, division, step)}}};
}

Finding interval_evenness(const CountTally& tally) {
    Division division{
        .name = "intervals",
        .plural = "intervals",
        .axis = {"End of the interval", "s"},
        .remedy = "The work has phases, so count the one that you mean: perf stat's --delay skips a start."};
    std::vector<double> lengths_s;
    for (const CountTally::Interval& interval : tally.intervals) {
        division.labels.push_back(show_number(interval.end_s));
        lengths_s.push_back(interval.length_s);
    }
    // The last interval ends with the program, and may be too short for a rate.
    const double shortest_s = median(lengths_s) / 2;
    std::vector<EventParts> events;
    for (const EventTally& event : tally.events) {
        std::map<std::size_t, double> rates = event.by_interval;
        for (auto& [interval, rate] : rates) {
            rate = lengths_s[interval] < shortest_s ? NAN : rate / lengths_s[interval];
        }
        add_event_parts(events, event.event, std::move(rates));
    }
    return evenness_finding(std::move(events), division);
}

}  // namespace

Findings judge_count_spread(const CountTally& tally) {
    Findings findings;
    if (tally.intervals.size() > 1) {
        findings.push_back(interval_evenness(tally));
    }
    if (tally.places.size() > 1) {
        std::vector<EventParts> events;
        for (const EventTally& event : tally.events) {
            add_event_parts(events, event.event, event.by_place);
        }
        findings.push_back(evenness_finding(
            std::move(events),
            {.name = "places",
             .plural = std::string(place_noun(tally)) + "s",
             .axis = {"Where it was counted"},
             .labels = tally.places,
             .remedy =
                 "The work is not spread evenly, so read the busy ones apart: perf stat's -C picks CPUs."}));
    }
    return findings;
}

}  // namespace tickproof
