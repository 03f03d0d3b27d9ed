#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "judge/counts/count_totals.hpp"
#include "model/imported.hpp"
#include "model/units.hpp"
#include "stats/estimate.hpp"
#include "stats/summary.hpp"
#include "tools/audit/judges.hpp"

namespace tickproof {
namespace {

// All the readings of one event in a file. A sum with a missing part is NaN.
struct EventTally {
    std::string event;
    std::string unit;
    std::size_t readings = 0;
    std::size_t absent = 0;
    std::string absence;
    double counted_sum = 0;
    std::optional<double> least_running;
    std::optional<double> error_share;  // the largest that perf states
    std::vector<double> core_shares;    // on a hybrid CPU
    std::map<std::size_t, double> by_run;
    std::map<std::size_t, double> by_interval;  // keys are positions in CountTable's lists
    std::map<std::size_t, double> by_place;
};

struct CountTable {
    struct Interval {
        double end_s = 0;
        double length_s = 0;
    };
    std::vector<Interval> intervals;
    std::vector<std::string> places;
    std::vector<EventTally> events;
};

// Every list is in the file's order.
CountTable tally_counts(std::span<const ImportedCount* const> counts) {
    CountTable tally;
    std::map<std::string, std::size_t> events;
    std::map<std::string, std::size_t> places;
    std::map<std::pair<std::size_t, double>, std::size_t> intervals;
    std::map<std::size_t, double> last_end_s;  // of each run
    for (const ImportedCount* reading : counts) {
        const ImportedCount& count = *reading;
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
        if (count.core_share) {
            event.core_shares.push_back(*count.core_share);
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

// What the places are: "CPU", "core", "socket", or "part" for any other kind.
std::string_view place_noun(const CountTable& tally) {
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
            .verdict = uneven > 0 ? Grade::limited : Grade::trusted,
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

Finding interval_evenness(const CountTable& tally) {
    Division division{
        .name = "intervals",
        .plural = "intervals",
        .axis = {"End of the interval", "s"},
        .remedy = "The work has phases, so count the one that you mean: perf stat's --delay skips a start."};
    std::vector<double> lengths_s;
    for (const CountTable::Interval& interval : tally.intervals) {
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

// How evenly the events fell over the intervals, and over the CPUs, cores or sockets. No finding for a file
// that is not divided that way.
Findings judge_count_spread(const CountTable& tally) {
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

// A standard error above this hides a change as small as a comparison's usual tolerance.
constexpr double precise_error_share = 0.01;

constexpr const char* against_multiplexing =
    "Ask for fewer events at once, so that each has a counter to itself.";

bool was_multiplexed(const EventTally& event) {
    return is_multiplexed(event.least_running.value_or(1));
}

std::vector<double> run_totals(const EventTally& event) {
    std::vector<double> totals(event.by_run.size());
    std::ranges::transform(event.by_run, totals.begin(), [](const auto& run) { return run.second; });
    return totals;
}

std::optional<double> error_of_runs(const EventTally& event) {
    const std::vector<double> totals = run_totals(event);
    const double error = standard_deviation(totals) / std::sqrt(totals.size()) / mean(totals);
    return std::isfinite(error) ? error : event.error_share;
}

Finding absent_event(const EventTally& event, const std::string& id) {
    const char* remedy =
        event.absence == "not supported"
            ? "That machine has no such counter, or hides it: `tickproof doctor` there says which."
            : "Either the program did not run then, or no counter was free: ask for fewer events, or count "
              "for longer.";
    if (event.absent == event.readings) {
        return not_measured(id, fmt::format("The event {} was {}.", event.event, event.absence), remedy);
    }
    return {.id = id,
            .verdict = Grade::limited,
            .unit = event.unit,
            .summary = fmt::format(
                "The event {} has no total: it was {} in {} of {} readings, and the others add up to {}.",
                event.event, event.absence, event.absent, event.readings,
                show_quantity(event.counted_sum, event.unit)),
            .remedy = remedy,
            .details = {{"counted_sum", event.counted_sum}}};
}

Finding event_finding(const EventTally& event) {
    Finding finding{.id = "counters/event/" + event.event, .unit = event.unit};
    if (event.absent > 0) {
        finding = absent_event(event, finding.id);
    } else {
        const Estimate total = estimate(run_totals(event));
        finding.value = total.value;
        finding.interval = total.interval;
        finding.summary =
            fmt::format("The event {} came to {}.", event.event, show_quantity(total.value, event.unit));
        if (was_multiplexed(event)) {
            finding.verdict = Grade::limited;
            finding.summary = fmt::format(
                "The event {} is estimated at {}, from as little as {} of the time.", event.event,
                show_quantity(total.value, event.unit), show_percent(event.least_running.value_or(NAN)));
            finding.remedy = against_multiplexing;
        } else if (!event.core_shares.empty()) {
            finding.details["core_share"] = mean(event.core_shares);
            finding.summary = fmt::format(
                "The event {} came to {} in the {} of the time spent on that kind of core; perf scales that "
                "up to the whole.",
                event.event, show_quantity(total.value, event.unit), show_percent(mean(event.core_shares)));
        }
    }
    finding.details["readings"] = static_cast<double>(event.readings);
    finding.details["missing"] = static_cast<double>(event.absent);
    if (event.least_running) {
        finding.details["running_share"] = *event.least_running;
    }
    if (const std::optional<double> error = error_of_runs(event)) {
        finding.details["error_share"] = *error;
    }
    return finding;
}

Finding count_contents(const CountTable& tally) {
    std::string summary = "The file holds " + show_count(std::ssize(tally.events), "event");
    Finding finding{.id = "counters/contents",
                    .value = static_cast<double>(tally.events.size()),
                    .unit = "events",
                    .key = true,
                    .details = {{"events", static_cast<double>(tally.events.size())},
                                {"intervals", static_cast<double>(tally.intervals.size())}}};
    if (!tally.intervals.empty()) {
        summary += " over " + show_count(std::ssize(tally.intervals), "interval");
    }
    if (!tally.places.empty()) {
        const std::string noun(place_noun(tally));
        summary += " on " + show_count(std::ssize(tally.places), noun);
        finding.details[noun == "CPU" ? "cpus" : noun + "s"] = static_cast<double>(tally.places.size());
    }
    finding.summary = summary + ".";
    return finding;
}

// `state` completes "3 of 21 events were".
Finding events_in_state(const CountTable& tally, const char* id, bool (*test)(const EventTally&),
                        const char* state, const char* remedy) {
    const auto count = std::ranges::count_if(tally.events, test);
    const std::string all = show_count(std::ssize(tally.events), "event");
    if (count == 0) {
        return {
            .id = id, .value = 0, .unit = "events", .summary = fmt::format("None of {} was {}.", all, state)};
    }
    return {.id = id,
            .verdict = Grade::limited,
            .value = static_cast<double>(count),
            .unit = "events",
            .summary = fmt::format("{} of {} {} {}, such as {}.", count, all, count == 1 ? "was" : "were",
                                   state, std::ranges::find_if(tally.events, test)->event),
            .remedy = remedy,
            .key = true};
}

Finding count_replication(const CountTable& tally) {
    const EventTally& worst = *std::ranges::max_element(tally.events, {}, error_of_runs);
    const std::optional<double> error = error_of_runs(worst);
    if (!error) {
        return {.id = "counters/replication",
                .verdict = Grade::limited,
                .summary =
                    "The file shows no repeated run, so how much the counts differ between runs is unknown.",
                .remedy = "Use `perf stat -r 10`, or `tickproof stat`.",
                .key = true};
    }
    const bool precise = *error <= precise_error_share;
    return {.id = "counters/replication",
            .verdict = precise ? Grade::trusted : Grade::limited,
            .value = 100 * *error,
            .unit = "%",
            .summary = fmt::format(
                "Over the repeated runs, the least certain count, {}, has a standard error of {}.",
                worst.event, show_percent(*error)),
            .remedy = precise ? ""
                              : fmt::format("About {} times the runs would bring it to {}.",
                                            show_number(std::ceil(std::pow(*error / precise_error_share, 2))),
                                            show_percent(precise_error_share)),
            .key = !precise};
}

Findings judge_tally(const CountTable& tally) {
    Findings findings{count_contents(tally),
                      events_in_state(
                          tally, "counters/missing", [](const EventTally& event) { return event.absent > 0; },
                          "left uncounted, in whole or in part",
                          "Do not read a missing count as zero; each event's finding has the cause.")};
    if (std::ranges::any_of(tally.events,
                            [](const EventTally& event) { return event.absent < event.readings; })) {
        findings.push_back(events_in_state(tally, "counters/multiplexed", was_multiplexed,
                                           "multiplexed and scaled up", against_multiplexing));
        findings.push_back(count_replication(tally));
        append(findings, judge_count_spread(tally));
    }
    std::ranges::transform(tally.events, std::back_inserter(findings), event_finding);
    return findings;
}

}  // namespace

Findings judge_counts(const ImportedFile& file) {
    const bool several_commands = std::ranges::any_of(file.counts, [&](const ImportedCount& count) {
        return count.command != file.counts.front().command;
    });
    std::vector<std::string> subjects;
    std::map<std::string, std::vector<const ImportedCount*>> counts;
    for (const ImportedCount& count : file.counts) {
        const std::string subject = joined_subject(several_commands ? count.command : "", count.cgroup);
        if (!counts.contains(subject)) {
            subjects.push_back(subject);
        }
        counts[subject].push_back(&count);
    }
    Findings findings;
    for (const std::string& subject : subjects) {
        for (Finding& finding : judge_tally(tally_counts(counts[subject]))) {
            finding.subject = subject;
            findings.push_back(std::move(finding));
        }
    }
    return findings;
}

}  // namespace tickproof
