#include "runs/judge/count_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "judge/counts/count_totals.hpp"
#include "model/units.hpp"
#include "stats/estimate.hpp"

namespace tickproof {
namespace {

// One event in one case.
struct CaseTally : CountTally {
    std::string per = "trial";
};
using TallyByCase = std::map<std::string, CaseTally>;

std::vector<CountTotal> window_totals(const Trial& trial, const std::string& event) {
    std::map<int, std::vector<Count>> windows;
    for (const Count& count : trial.counts) {
        if (count.event == event) {
            windows[count.window].push_back(count);
        }
    }
    std::vector<CountTotal> totals(windows.size());
    std::ranges::transform(windows, totals.begin(),
                           [&](const auto& window) { return total_of(window.second, event, window.first); });
    return totals;
}

std::string shown_mean(const CountTally& tally) {
    return tally.values.empty() ? "not measured" : show_quantity(mean(tally.values), tally.unit);
}

bool job_names(const Job& job, const std::string& event) {
    return std::ranges::count(job.events, event) > 0;
}

TallyByCase tally_cases(const Run& run, const std::string& suite, const std::string& event) {
    TallyByCase cases;
    for (const Trial& trial : run.trials) {
        const Job& job = run.manifest.jobs.at(trial.job);
        if (trial.status == Status::ok && job.suite == suite && job_names(job, event)) {
            const std::size_t launches = trial.samples.size() - trial.warmup_samples;
            CaseTally& tally = cases[job.name];
            tally.per = launches > 0 ? "launch" : "trial";
            tally.add(window_totals(trial, event), static_cast<double>(std::max<std::size_t>(launches, 1)));
        }
    }
    return cases;
}

// Launches and whole trials are not comparable, so trials count only where no case has launches.
const TallyByCase::value_type* median_case(const TallyByCase& cases) {
    for (const char* per : {"launch", "trial"}) {
        std::multimap<double, const TallyByCase::value_type*> by_mean;
        for (const auto& entry : cases) {
            if (entry.second.per == per && !entry.second.values.empty()) {
                by_mean.emplace(mean(entry.second.values), &entry);
            }
        }
        if (!by_mean.empty()) {
            return std::next(by_mean.begin(), std::ssize(by_mean) / 2)->second;
        }
    }
    return nullptr;
}

Table table_of_cases(const TallyByCase& cases) {
    Table table{.columns = {"Case", "Count", "For each", "Spread", "Processes", "On the PMU"}};
    for (const auto& [name, tally] : cases) {
        table.rows.push_back({name, shown_mean(tally), tally.per,
                              tally.values.size() > 1 ? show_percent(relative_spread(tally.values)) : "",
                              std::to_string(tally.values.size()),
                              tally.values.empty() ? "" : show_percent(tally.running_share)});
    }
    return table;
}

// The clauses on what limits the count, each after a semicolon. Adds their details and remedy.
std::string count_caveats(Finding& finding, const TallyByCase& cases) {
    double running_share = 1;
    std::int64_t missed = 0;
    for (const auto& [name, tally] : cases) {
        running_share = std::min(running_share, tally.running_share);
        missed += tally.missed;
        finding.remedy = tally.missed > 0 ? tally.gap.remedy : finding.remedy;
    }
    finding.details["running_share"] = running_share;
    std::string clauses;
    if (is_multiplexed(running_share)) {
        clauses +=
            fmt::format("; multiplexed, it ran for as little as {} of a trial", show_percent(running_share));
    }
    if (missed > 0) {
        clauses += fmt::format("; {} did not count it", show_count(missed, "trial"));
    }
    return clauses;
}

bool stood_still(const CountTally& tally) {
    return tally.values.empty() || tally.is_dead();
}

Finding named_count(const std::string& event, const TallyByCase& cases, const std::string& figure_name) {
    const std::string id = "counts/" + event;
    const auto* const middle = median_case(cases);
    if (middle == nullptr) {
        const bool tried = !cases.empty() && !cases.begin()->second.gap.reason.empty();
        return gap_finding(id, event,
                           tried ? cases.begin()->second.gap
                                 : CountGap{.reason = "The suite has no usable trial that could count it."});
    }
    if (std::ranges::all_of(cases, [](const auto& entry) { return stood_still(entry.second); })) {
        return gap_finding(id, event, dead_counter_gap());
    }
    const auto& [name, tally] = *middle;
    const Estimate count = estimate(tally.values);
    const std::string claim =
        fmt::format("{} counts {} a {}{} in the median case, {}", event, shown_mean(tally), tally.per,
                    tally.user_only ? " in user space" : "", name);
    Finding finding{
        .id = id,
        .verdict = Grade::limited,
        .value = count.value,
        .unit = tally.unit,
        .interval = count.interval,
        .remedy = "This is not checked against a known answer; the counters suite does that.",
        .details = {{"case", name}, {"per", tally.per}},
        .figures = {{.name = figure_name,
                     .title = claim,
                     .caption =
                         "Each count is the mean over processes, and over a case's sizes. The spread is "
                         "their standard deviation. Under 100% on the PMU, a count is scaled up.",
                     .body = table_of_cases(cases)}}};
    std::string varies;
    if (tally.values.size() > 1) {
        const double spread = relative_spread(tally.values);
        varies = fmt::format(", and varies by {} between processes", show_percent(spread));
        finding.details["spread"] = spread;
    }
    finding.summary = fmt::format("{}{}{}.", claim, varies, count_caveats(finding, cases));
    return finding;
}

// By suite and event; `events` gets those that a trial counted without its job naming them.
std::map<std::string, TallyByCase> tally_defaults(const Run& run, const std::set<std::string>& wanted,
                                                  std::set<std::string>& events) {
    std::map<std::string, TallyByCase> suites;
    for (const Trial& trial : run.trials) {
        const Job& job = run.manifest.jobs.at(trial.job);
        if (trial.status != Status::ok || job.counting_pass || !wanted.contains(job.suite)) {
            continue;
        }
        std::set<std::string> counted;
        for (const Count& count : trial.counts) {
            counted.insert(count.event);
        }
        for (const std::string& event : counted) {
            suites[job.suite][event].add(window_totals(trial, event));
            if (!job_names(job, event)) {
                events.insert(event);
            }
        }
    }
    return suites;
}

}  // namespace

Findings judge_named_counts(const Run& run, const std::string& suite) {
    Findings findings;
    for (const std::string& event : run.manifest.plan.events) {
        // An event's name cannot be part of a file's.
        const std::string figure_name = fmt::format("{}-counts-{}", suite, findings.size() + 1);
        findings.push_back(named_count(event, tally_cases(run, suite, event), figure_name));
        findings.back().key = run.manifest.plan.suites_named;
    }
    return findings;
}

std::vector<std::string> unmeasured_events(const Run& run) {
    std::vector<std::string> events = run.manifest.plan.events;
    std::erase_if(events, [&](const std::string& event) {
        return std::ranges::any_of(run.trials, [&](const Trial& trial) {
            CountTally tally;
            tally.add(window_totals(trial, event));
            return trial.status == Status::ok && !stood_still(tally);
        });
    });
    return events;
}

Findings judge_default_counts(const Run& run, const std::set<std::string>& wanted) {
    std::set<std::string> events;
    std::map<std::string, TallyByCase> suites = tally_defaults(run, wanted, events);
    if (events.empty()) {
        return {};
    }
    std::vector<std::string> counted;
    std::vector<std::string> absent;
    for (const std::string& event : events) {
        const bool measured =
            std::ranges::any_of(suites, [&](auto& suite) { return !suite.second[event].values.empty(); });
        (measured ? counted : absent).push_back(event);
    }
    const std::string remedy = "`tickproof doctor` says what keeps a counter from counting.";
    if (counted.empty()) {
        return {not_measured("defaults", "None of the default counters could be read.", remedy)};
    }
    Table table{.columns = {"Suite"}};
    table.columns.insert(table.columns.end(), counted.begin(), counted.end());
    for (auto& [suite, tallies] : suites) {
        std::vector<std::string>& row = table.rows.emplace_back(1, suite);
        for (const std::string& event : counted) {
            row.push_back(shown_mean(tallies[event]) + (tallies[event].user_only ? " (user)" : ""));
        }
    }
    const std::string claim =
        fmt::format("The trials also counted {}", show_count(std::ssize(counted), "event"));
    return {{.id = "defaults",
             .value = static_cast<double>(counted.size()),
             .unit = "events",
             .summary = fmt::format("{}, shown as they were read{}{}.", claim,
                                    absent.empty() ? "" : "; not counted: ", fmt::join(absent, ", ")),
             .remedy = absent.empty() ? "" : remedy,
             .figures = {
                 {.name = "default-counts",
                  .title = claim,
                  .caption =
                      "The mean for one trial. Memory traffic and energy are the whole machine's; the rest "
                      "are the worker's and its driver's. Name an event with -e to see it by case.",
                  .body = std::move(table)}}}};
}

}  // namespace tickproof
