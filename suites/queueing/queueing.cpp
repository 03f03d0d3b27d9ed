#include "queueing.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace tickproof::suites::queueing {
namespace {

// The median host time of one mix, for each process.
std::map<int, double> totals(const std::vector<Reading>& trials) {
    std::map<int, std::vector<double>> sums;
    for (const Reading& reading : trials) {
        std::vector<double>& own = sums[reading.trial->process];
        std::size_t launched = 0;
        for (const Batch& batch : reading.batches()) {
            if (launched % mix_length == 0) {
                own.push_back(0);
            }
            own.back() += batch.host_ns;
            launched += batch.samples.size();
        }
    }
    std::map<int, double> medians;
    for (const auto& [process, own] : sums) {
        medians[process] = median(own);
    }
    return medians;
}

std::optional<Estimate> total_of(const std::vector<Reading>& trials) {
    std::vector<double> per_process;
    for (const auto& [process, total] : totals(trials)) {
        per_process.push_back(total);
    }
    return per_process.empty() ? std::nullopt : std::optional(estimate_positive(per_process));
}

std::string where_believable(const std::map<Mode, bool>& believable) {
    std::array<std::vector<const char*>, 2> phrases;  // doubtful, believable
    for (const auto& [mode, sound] : believable) {
        phrases.at(sound ? 1 : 0).push_back(phrase(mode));
    }
    if (believable.size() < modes.size()) {
        return "could not be judged in every mode";
    }
    if (phrases[0].empty() || phrases[1].empty()) {
        return phrases[0].empty() ? "are believable in every mode" : "are believable in no mode";
    }
    const std::size_t fewer = phrases[0].size() < phrases[1].size() ? 0 : 1;
    return fmt::format("are believable {} {}", fewer == 0 ? "except" : "only",
                       fmt::join(phrases.at(fewer), " or "));
}

// The best row, and those whose intervals do not lie clear of its own.
std::vector<Intervals::Row> tied_with(const Intervals::Row& best, std::vector<Intervals::Row> rows) {
    std::erase_if(rows, [&](const Intervals::Row& row) {
        return row.interval && best.interval && (*row.interval)[0] > (*best.interval)[1];
    });
    return rows;
}

std::string describe_fastest(const std::vector<Intervals::Row>& tied) {
    const auto [least, most] = std::ranges::minmax(tied, {}, &Intervals::Row::value);
    if (tied.size() == 1) {
        return fmt::format("Eight kernels finish soonest {} ({})", least.label, show_time(least.value));
    }
    std::vector<std::string> labels;
    std::ranges::transform(tied, std::back_inserter(labels), &Intervals::Row::label);
    return fmt::format("No one mode is the fastest: eight kernels take {} to {}, a tie, when run {}",
                       show_time(least.value), show_time(most.value), fmt::join(labels, " or "));
}

Findings total_findings(const Readings& readings, const std::map<Mode, bool>& believable) {
    Findings findings;
    Intervals plot{.x = {"Host time for four large and four small kernels", "ns"}};
    for (const Mode mode : modes) {
        const FindingKind kind = total_kind.named(std::string(name_of(mode)));
        const std::optional<Estimate> total = total_of(mixes(readings, mode));
        if (!total) {
            findings.push_back(kind.not_measured(readings.why_missing(fmt::format("mix/{}", name_of(mode)))));
            continue;
        }
        findings.push_back(kind.estimated(*total));
        findings.back().summary =
            fmt::format("Run {}, eight kernels take {} in all.", phrase(mode), show_time(total->value));
        plot.rows.push_back({.label = phrase(mode), .value = total->value, .interval = total->interval});
    }
    if (plot.rows.empty()) {
        findings.push_back(best_mode_kind.not_measured(readings.why_missing("mix")));
        return findings;
    }
    const Intervals::Row best = std::ranges::min(plot.rows, {}, &Intervals::Row::value);
    const std::vector<Intervals::Row> tied = tied_with(best, plot.rows);
    const std::string fastest = describe_fastest(tied);
    const bool all_believable =
        std::ranges::count_if(believable, [](const auto& mode) { return mode.second; }) == std::ssize(modes);
    findings.push_back(best_mode_kind.finding(
        {.verdict = all_believable ? Grade::trusted : Grade::limited,
         .value = best.value,
         .interval = best.interval,
         .summary = fmt::format("{}. Apart from their bias, single event timings {}.", fastest,
                                where_believable(believable)),
         .remedy = all_believable
                       ? ""
                       : "Time single kernels one at a time, and whole batches with the host clock.",
         .key = true,
         .details = {{"mode", best.label}, {"tied", static_cast<double>(tied.size() - 1)}},
         .figures = {{.name = "queueing-totals",
                      .title = fastest,
                      .caption = "The same work in each mode, by the host clock, with 95% intervals. Further "
                                 "left is faster.",
                      .body = plot}}}));
    return findings;
}

Finding standard_finding(const Readings& readings) {
    const auto built_for = [&](std::string_view standard) {
        std::vector<Reading> trials = readings.starting("mix/");
        std::erase_if(trials, [&](const Reading& reading) { return !reading.job->name.ends_with(standard); });
        return totals(trials);
    };
    const std::map<int, double> old = built_for("/1.2");
    std::vector<double> ratios;
    for (const auto& [process, total] : built_for("/newest")) {
        if (old.contains(process)) {
            ratios.push_back(total / old.at(process));
        }
    }
    const std::string& newest = readings.device().newest_c;
    if (ratios.empty()) {
        return standard_kind.not_measured(newest > "1.2" ? readings.why_missing("mix")
                                                         : "The device has no OpenCL C newer than 1.2.");
    }
    Finding finding = standard_kind.estimated(estimate_positive(ratios));
    grade_within(finding, 0.97, 1.03, "Compare timings only between builds with the same -cl-std.");
    finding.summary = fmt::format("Built for OpenCL C {}, the kernels take {:.2f} times as long as for 1.2.",
                                  newest, *finding.value);
    return finding;
}

Series by_depth(const Readings& readings, std::string name,
                const std::function<double(const Reading&)>& summary) {
    Series series{.name = std::move(name)};
    for (const int depth : depths) {
        if (const std::vector<double> values = readings.per_process(fmt::format("depth/{}", depth), summary);
            !values.empty()) {
            add_point(series, depth, estimate_positive(values));
        }
    }
    return series;
}

Findings depth_findings(const Readings& readings) {
    const Series each = by_depth(readings, "host time for each launch", [](const Reading& reading) {
        std::vector<double> times;
        std::ranges::transform(reading.batches(), std::back_inserter(times), &Batch::host_ns_each);
        return median(times);
    });
    if (each.x.empty()) {
        return {depth_kind.not_measured(readings.why_missing("depth")),
                delay_kind.not_measured(readings.why_missing("depth"))};
    }
    const auto claim = [](const Series& series, const char* what) {
        return fmt::format("{} {} at a depth of {}, and {} at {}", what, show_time(series.y.front()),
                           series.x.front(), show_time(series.y.back()), series.x.back());
    };
    const auto at_deepest = [](const FindingKind& kind, const Series& series, const std::string& clause) {
        return kind.finding({.value = series.y.back(),
                             .interval = {{series.low.back(), series.high.back()}},
                             .summary = clause + "."});
    };
    const std::string cost_claim = claim(each, "One kernel costs");
    Finding cost = at_deepest(depth_kind, each, cost_claim);
    Finding delay = delay_kind.not_measured("The event timer is untrusted, so its delays mean nothing.");
    Panel panel{.y = {"Time", "ns", true}, .series = {each}};
    const bool stamped = readings.device().capabilities.stamps;
    if (stamped && readings.events_trusted()) {
        for (const auto& [name, channel] : {std::pair("QUEUED to SUBMIT", Channel::submit_delay),
                                            std::pair("QUEUED to START", Channel::start_delay)}) {
            panel.series.push_back(by_depth(readings, name, [which = channel](const Reading& reading) {
                return median(reading.values(which));
            }));
        }
        delay = at_deepest(delay_kind, panel.series[1],
                           claim(panel.series[1], "A command waits to be submitted for"));
    }
    cost.figures = {
        {.name = "queueing-depth",
         .title = cost_claim,
         .caption = "Deeper queues share the cost of a wait, but each command starts later. That delay is "
                    "waiting in line, not kernel time. Bands are 95% intervals.",
         .body = SeriesPlot{.x = {"Commands between waits", "", true}, .panels = {panel}}}};
    return stamped ? Findings{cost, delay} : Findings{cost};
}

Findings judge(const Readings& readings) {
    SingleTimings singles = judge_single_timings(readings);
    Findings findings = total_findings(readings, singles.believable);
    append(findings, std::move(singles.findings));
    append(findings, depth_findings(readings));
    if (!is_cuda(readings.device())) {
        findings.push_back(standard_finding(readings));
    }
    append(findings, long_queue_findings(readings));
    return findings;
}

const Registration<Suite> registration{
    {.name = "queueing",
     .question = "Does the way that kernels are queued change what they read?",
     .position = 30,
     .plan = plan,
     .judge = judge,
     .findings = {total_kind, single_kind, best_mode_kind, floor_kind, under_floor_kind, neighbour_kind,
                  depth_kind, delay_kind, standard_kind, long_queue_kind},
     .not_under_cuda =
         "an event does not say when its command was submitted, and PTX has no versions of OpenCL C"}};

}  // namespace
}  // namespace tickproof::suites::queueing
