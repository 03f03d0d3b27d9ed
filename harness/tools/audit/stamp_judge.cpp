#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "judge/events/stamp_faults.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"
#include "tools/audit/judges.hpp"

namespace tickproof {
namespace {

using Events = std::span<const ImportedEvent>;

constexpr std::size_t most_shown_events = 40;

std::optional<double> between(const ImportedEvent& event, Stamp from, Stamp to) {
    if (!event.stamps[from] || !event.stamps[to]) {
        return std::nullopt;
    }
    return static_cast<double>(elapsed(*event.stamps[from], *event.stamps[to]));
}

// A column that the file lacks breaks no rule, but a gap in one that it has does.
StampSet stamps_given(Events events) {
    StampSet given{Stamp::start, Stamp::end};
    for (const Stamp stamp : {Stamp::queued, Stamp::submit}) {
        if (std::ranges::any_of(events, [&](const auto& event) { return event.stamps[stamp].has_value(); })) {
            given.insert(stamp);
        }
    }
    return given;
}

// Whether zero lies near the other stamps, as it does not for a clock that counts from boot or from 1970.
bool counts_from_own_origin(Events events) {
    constexpr double most_spans_from_zero = 10;
    std::vector<double> times;
    for (const ImportedEvent& event : events) {
        for (const Stamp stamp : all_stamps) {
            if (const std::uint64_t time = event.stamps[stamp].value_or(0); time != 0) {
                times.push_back(static_cast<double>(time));
            }
        }
    }
    return !times.empty() && minimum(times) <= most_spans_from_zero * (maximum(times) - minimum(times));
}

// Zero is a true time until the clock first moves, and in any row of a file with its own origin, which may
// have been sorted or joined.
void allow_true_zeros(EventStream& stream, Stamp stamp, bool own_origin) {
    const auto moved =
        std::ranges::find_if(stream, [&](const auto& event) { return event.stamps[stamp] != 0U; });
    if (moved == stream.end() && stream.size() > 1) {
        return;
    }
    for (ObservedEvent& event : std::span(stream.begin(), own_origin ? stream.end() : moved)) {
        event.may_be_zero.insert(stamp);
    }
}

// Rounding both stamps takes less than one step off a duration.
double least_reading_ns(const ImportedEvent& event, double step_ns) {
    return event.floor_ns - step_ns + 0.5;
}

std::vector<Violation> violations_in(Events events, double step_ns) {
    const StampSet given = stamps_given(events);
    EventStream stream;
    for (const ImportedEvent& event : events) {
        stream.push_back({.stamps = event.stamps, .promised = given});
    }
    const bool own_origin = counts_from_own_origin(events);
    for (const Stamp stamp : {Stamp::queued, Stamp::submit, Stamp::start}) {
        allow_true_zeros(stream, stamp, own_origin);
    }
    // The steps between a few rows would excuse any order, so stamps that show no tick are taken as written.
    const Ticks ticks = allowed_ticks(std::vector{seen_ticks(stream)}, 0);
    for (std::size_t index = 0; index < events.size(); ++index) {
        // The user's floor is taken as given, so the slack that the check allows is put back.
        if (events[index].floor_ns > 0) {
            stream[index].floor_ns = least_reading_ns(events[index], step_ns) + ticks.duration_slack_ns();
        }
    }
    return find_stamp_faults({&stream, 1}, ticks).violations;
}

Finding lines_with_fault(Events events, Fault fault, std::span<const Violation> violations) {
    FaultTally tally;
    Table table{.columns = {"Line", "Name", "Evidence"}};
    std::vector<std::int64_t> lines;
    for (const Violation& violation : violations) {
        const ImportedEvent& event = events[violation.event];
        tally.add(violation, fmt::format("on line {}", event.line));
        if (lines.size() < most_shown_events) {
            lines.push_back(static_cast<std::int64_t>(event.line));
            table.rows.push_back({std::to_string(event.line), event.name, violation.evidence});
        }
    }
    Finding finding = stamp_fault_finding(
        fault, tally, std::ssize(events),
        "Do not use these event timings. Wait for each command, or time a batch with the host clock.");
    finding.key = true;
    finding.details = {{"lines", lines}};
    finding.figures = {
        {.name = "stamps-evidence",
         .title = fmt::format("The file has {} in {} of {}", describe_fault(fault),
                              fmt::group_digits(tally.events), show_count(std::ssize(events), "event")),
         .caption =
             fmt::format("Each row is an event that breaks a rule; at most {} are shown.", most_shown_events),
         .body = std::move(table)}};
    return finding;
}

Finding floor_finding(Events events, double step_ns) {
    bool broken = false;
    std::vector<double> ratios;
    Intervals plot{.x = {.label = "Duration over its floor", .unit = "×", .log = true},
                   .marks = {{1, "floor"}}};
    for (const ImportedEvent& event : events) {
        if (const auto duration = between(event, Stamp::start, Stamp::end); duration && event.floor_ns > 0) {
            ratios.push_back(*duration / event.floor_ns);
            broken = broken || *duration < least_reading_ns(event, step_ns);
            if (*duration > 0 && plot.rows.size() < most_shown_events) {
                plot.rows.push_back(
                    {.label = fmt::format("Line {} {}", event.line, event.name), .value = ratios.back()});
            }
        }
    }
    if (ratios.empty()) {
        return not_measured("stamps/floor",
                            "The file gives no floor, so a duration that is too short cannot be caught.",
                            "Add a column floor_us, such as bytes over peak bandwidth.");
    }
    constexpr double rounding = 1e-9;
    const std::string title =
        fmt::format("The lowest duration is {} times its floor", show_number(minimum(ratios)));
    Finding finding{.id = "stamps/floor",
                    .verdict = broken ? Grade::untrusted : Grade::trusted,
                    .value = minimum(ratios),
                    .unit = "ratio",
                    .summary = title + ".",
                    .key = true};
    if (!broken && minimum(ratios) < 1 - rounding) {
        finding.verdict = Grade::limited;
        finding.summary =
            fmt::format("{}, which rounding the stamps to {} can explain.", title, show_time(step_ns));
        finding.remedy = "Write the stamps with more digits.";
    }
    if (!plot.rows.empty()) {
        finding.figures.push_back(
            {.name = "stamps-floor",
             .title = title,
             .caption = fmt::format(
                 "No true duration lies left of the floor. At most the first {} events are shown.",
                 most_shown_events),
             .body = std::move(plot)});
    }
    return finding;
}

// An event's wait runs from when it was queued, or from the end of those before it if that is later.
Finding first_wait_finding(Events events) {
    constexpr double least_first_wait_ns = 2 * millisecond;  // waking an idle device takes up to about one
    constexpr double times_the_usual = 10;
    const std::optional<double> first = between(events.front(), Stamp::queued, Stamp::start);
    std::vector<double> waits;
    for (std::size_t index = 1; index < events.size(); ++index) {
        const auto wait = between(events[index], Stamp::queued, Stamp::start);
        const auto earlier_end = events[index - 1].stamps[Stamp::end];
        if (wait && earlier_end) {
            const auto idle = static_cast<double>(elapsed(*earlier_end, *events[index].stamps[Stamp::start]));
            waits.push_back(std::max(0.0, std::min(*wait, idle)));
        }
    }
    if (!first || *first < 0 || waits.empty()) {
        return not_measured("stamps/first_wait",
                            "The first event's wait needs QUEUED and START, in order, from 2 events.");
    }
    const bool costly = *first > std::max(least_first_wait_ns, times_the_usual * median(waits));
    return {.id = "stamps/first_wait",
            .verdict = costly ? Grade::limited : Grade::trusted,
            .value = first,
            .unit = "ns",
            .summary = costly ? fmt::format("The first event waits {} to start, and later ones {}: that is "
                                            "first-run cost, not kernel time.",
                                            show_time(*first), show_time(median(waits)))
                              : fmt::format("The first event waits {} to start.", show_time(*first)),
            .remedy = costly ? "Run each kernel once before timing it." : "",
            .key = costly};
}

}  // namespace

Findings judge_stamps(Events events, double step_ns) {
    std::map<Fault, std::vector<Violation>> by_fault;
    for (Violation& violation : violations_in(events, step_ns)) {
        by_fault[violation.fault].push_back(std::move(violation));
    }
    Findings findings;
    for (const auto& [fault, violations] : by_fault) {
        findings.push_back(lines_with_fault(events, fault, violations));
    }
    if (findings.empty()) {
        findings.push_back({.id = "stamps/order",
                            .value = 0,
                            .unit = "events",
                            .summary = fmt::format("The stamps of {} are present and in order.",
                                                   show_count(std::ssize(events), "event")),
                            .key = true});
    }
    append(findings, {floor_finding(events, step_ns), first_wait_finding(events)});
    return findings;
}

std::vector<ImportedSeries> durations_of(Events events) {
    std::map<std::string, std::vector<double>> by_name;
    for (const ImportedEvent& event : events) {
        if (const auto duration = between(event, Stamp::start, Stamp::end)) {
            by_name[event.name].push_back(*duration);
        }
    }
    std::vector<ImportedSeries> series;
    series.reserve(by_name.size());
    for (auto& [name, values] : by_name) {
        series.push_back({name, "ns", std::move(values)});
    }
    return series;
}

}  // namespace tickproof
