#include "audit/count_judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "audit/count_spread.hpp"
#include "model/quantity.hpp"
#include "model/units.hpp"
#include "stats/estimate.hpp"

namespace tickproof {
namespace {

// The kernel's two clocks are read a moment apart, so a counter that always ran can show 99.9%.
constexpr double whole_running_share = 0.995;

// A standard error above this hides a change as small as a comparison's usual tolerance.
constexpr double precise_error_share = 0.01;

constexpr const char* against_multiplexing =
    "Ask for fewer events at once, so that each has a counter to itself.";

bool was_multiplexed(const EventTally& event) {
    return event.least_running.value_or(1) < whole_running_share;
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
            .verdict = Verdict::limited,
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
            finding.verdict = Verdict::limited;
            finding.summary = fmt::format(
                "The event {} is estimated at {}, from as little as {} of the time.", event.event,
                show_quantity(total.value, event.unit), show_percent(event.least_running.value_or(NAN)));
            finding.remedy = against_multiplexing;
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

Finding count_contents(const CountTally& tally) {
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
Finding events_in_state(const CountTally& tally, const char* id, bool (*test)(const EventTally&),
                        const char* state, const char* remedy) {
    const auto count = std::ranges::count_if(tally.events, test);
    const std::string all = show_count(std::ssize(tally.events), "event");
    if (count == 0) {
        return {
            .id = id, .value = 0, .unit = "events", .summary = fmt::format("None of {} was {}.", all, state)};
    }
    return {.id = id,
            .verdict = Verdict::limited,
            .value = static_cast<double>(count),
            .unit = "events",
            .summary = fmt::format("{} of {} {} {}, such as {}.", count, all, count == 1 ? "was" : "were",
                                   state, std::ranges::find_if(tally.events, test)->event),
            .remedy = remedy,
            .key = true};
}

Finding count_replication(const CountTally& tally) {
    const EventTally& worst = *std::ranges::max_element(tally.events, {}, error_of_runs);
    const std::optional<double> error = error_of_runs(worst);
    if (!error) {
        return {.id = "counters/replication",
                .verdict = Verdict::limited,
                .summary =
                    "The file shows no repeated run, so how much the counts differ between runs is unknown.",
                .remedy = "Use `perf stat -r 10`, or `tickproof stat`.",
                .key = true};
    }
    const bool precise = *error <= precise_error_share;
    return {.id = "counters/replication",
            .verdict = precise ? Verdict::trusted : Verdict::limited,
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

}  // namespace

Findings judge_counts(const ImportedFile& file) {
    const CountTally tally = tally_counts(file.counts);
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
    for (const ImportedWarning& warning : file.warnings) {
        findings.push_back({.id = "counters/context/" + warning.id,
                            .verdict = Verdict::limited,
                            .summary = warning.summary,
                            .remedy = warning.remedy,
                            .key = true});
    }
    std::ranges::transform(tally.events, std::back_inserter(findings), event_finding);
    return findings;
}

}  // namespace tickproof
