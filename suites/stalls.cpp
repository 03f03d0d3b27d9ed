// Does a slow launch come back at regular intervals? A driver's stall keeps its distance in launches when the
// kernel's length changes; a scheduler's or a neighbour's keeps its distance in time.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "judge/series/recurrence.hpp"
#include "suite/series.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::stalls {
namespace {

const FindingKind period_kind{"period", "launches", "the period of stalls"};
const FindingKind interference_kind{"interference", "ns", "the interval between delays from outside"};
const FindingKind loss_kind{"time_lost", "%", "the share of time lost to slow launches",
                            MetricRule{.aspect = Aspect::tail, .least_change = 3, .spell = 25}};

constexpr int quick_launches = 1400;        // five cycles of a period of 256, and some to spare
constexpr int most_processes = 12;          // each stores thousands of launches
constexpr double least_length_ratio = 1.5;  // closer lengths cannot tell a count from a time
constexpr double tolerable_loss = 0.05;     // of the total time

struct Setting {
    std::string name;
    std::string words;
    bool memory;
    Mode mode;
};
const std::array<Setting, 3> settings{{
    {"memory", "one at a time, with global memory", true, Mode::serial},
    {"no_memory", "one at a time, without global memory", false, Mode::serial},
    {"queued", "in one long queue", true, Mode::batched},
}};
const std::array<std::string, 2> lengths{"short", "long"};

std::string job_name(const Setting& setting, std::size_t length) {
    return setting.name + "/" + lengths.at(length);
}

Jobs plan(const Planning& planning, const ChainCalibration& chain) {
    const int scale = std::min(planning.profile.effort, 6);
    const int launches = quick_launches * scale;
    const std::array steps{chain.steps_for(chain.launch_ns / 4), chain.steps_for(3 * chain.launch_ns)};
    Jobs jobs;
    for (const Setting& setting : settings) {
        if (setting.mode != Mode::serial &&
            !(planning.readings.events_trusted() && planning.readings.device().capabilities.stamps)) {
            continue;  // only event stamps can see into a queue
        }
        for (std::size_t length = 0; length < lengths.size(); ++length) {
            // One short case lasts as long as the long ones, or it would span too few cycles of interference.
            const int stretch = jobs.empty() ? 3 : 1;
            jobs.push_back({.name = job_name(setting, length),
                            .workload = workload::Chain{.memory = setting.memory},
                            .timing = {.variants = {{.size = steps.at(length)}},
                                       .mode = setting.mode,
                                       .depth = setting.mode == Mode::serial ? 1 : launches,
                                       .blocks = launches * stretch,
                                       .min_blocks = quick_launches / 3,
                                       .budget_ns = 400 * millisecond * scale},
                            .processes = std::clamp(planning.profile.processes * 2 / 3, 3, most_processes)});
        }
    }
    return jobs;
}

// Where a stall can show, the most specific first.
enum StallPlace : std::size_t { in_kernel, in_call, in_gap };
const std::array<std::string, 3> place_words{"event time", "host time", "the gap between launches"};

// One trial, on the host's clock when launches are waited for and on the device's when they are queued.
struct LaunchTrace {
    std::array<std::vector<double>, 3> places;  // empty where the trial cannot tell
    std::vector<double> starts;
    std::vector<double> cycles;  // from each launch to the next
    double least_excess = 0;     // a smaller delay is no stall
};

// `tick` is the event timer's, and empty when events are not to be used.
LaunchTrace trace_of(const Reading& reading, std::optional<double> tick) {
    const auto samples = reading.samples();
    const bool queued = reading.job->timing.mode != Mode::serial;
    LaunchTrace trace;
    std::vector<double> spans = reading.values(queued ? Channel::event : Channel::host);
    if (spans.size() < std::max<std::size_t>(2, samples.size()) || (queued && !tick)) {
        return trace;
    }
    for (const Sample& sample : samples) {
        trace.starts.push_back(static_cast<double>(
            queued ? elapsed(*(*samples[0].stamps)[Stamp::start], *(*sample.stamps)[Stamp::start])
                   : sample.host_begin_ns - samples[0].host_begin_ns));
    }
    for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
        // The wait between two batches is the harness's own doing.
        const bool waited = queued && samples[i].batch != samples[i + 1].batch;
        trace.cycles.push_back(waited ? spans[i] : trace.starts[i + 1] - trace.starts[i]);
        trace.places[in_gap].push_back(trace.cycles.back() - spans[i]);
    }
    trace.starts.pop_back();
    if (tick) {
        trace.places[in_kernel] = reading.values(Channel::event);
    }
    if (!queued) {
        trace.places[in_call] = std::move(spans);
    }
    trace.least_excess = least_stall(trace.cycles, launch_stall, tick.value_or(0));
    return trace;
}

// One setting at both kernel lengths.
struct Pair {
    const Setting* setting;
    std::array<std::vector<LaunchTrace>, 2> traces;

    double cycle_ns(std::size_t length) const {
        std::vector<double> medians;
        for (const LaunchTrace& trace : traces.at(length)) {
            medians.push_back(median(trace.cycles));
        }
        return median(medians);
    }
    bool lengths_differ() const { return cycle_ns(1) >= least_length_ratio * cycle_ns(0); }

    template <typename Search>
    std::optional<Recurrence> at_both_lengths(Search search) const {
        std::array<Sightings, 2> sightings;
        for (std::size_t length = 0; length < lengths.size(); ++length) {
            std::ranges::transform(traces.at(length), std::back_inserter(sightings.at(length)), search);
        }
        return common_recurrence(sightings[0], sightings[1]);
    }
};

std::vector<Pair> read_pairs(const Readings& readings) {
    std::vector<Pair> pairs;
    for (const Setting& setting : settings) {
        Pair pair{.setting = &setting};
        for (std::size_t length = 0; length < lengths.size(); ++length) {
            const auto tick = event_tick(readings, job_name(setting, length));
            for (const Reading& reading : readings.of(job_name(setting, length))) {
                if (LaunchTrace trace = trace_of(reading, tick); trace.cycles.size() >= quick_launches / 4) {
                    pair.traces.at(length).push_back(std::move(trace));
                }
            }
        }
        if (pair.lengths_differ()) {
            pairs.push_back(std::move(pair));
        }
    }
    return pairs;
}

struct Stall {
    const Pair* pair;
    StallPlace place;
    Recurrence recurrence;
};

std::optional<Stall> find_stall(const Pair& pair) {
    for (const StallPlace place : {in_kernel, in_call, in_gap}) {
        const auto search = [&](const LaunchTrace& trace) {
            return find_recurrences(trace.places[place], trace.least_excess);
        };
        if (const auto recurrence = pair.at_both_lengths(search)) {
            return Stall{&pair, place, *recurrence};
        }
    }
    return std::nullopt;
}

Figure launches_figure(const Pair& pair, std::string title) {
    SeriesPlot plot{.x = {"Launch"}};
    for (std::size_t length = 0; length < lengths.size(); ++length) {
        const LaunchTrace& trace = pair.traces.at(length).front();
        const Values shown =
            Values(trace.cycles).first(std::min<std::size_t>(trace.cycles.size(), quick_launches));
        plot.panels.push_back({.y = {"To next launch, " + lengths.at(length) + " kernel", "ns", true},
                               .series = {plot_in_order(lengths.at(length) + " kernel", shown, false)},
                               .marks = {{slow_threshold(trace.cycles, trace.least_excess), "slow"}}});
    }
    return {.name = "stalls-launches",
            .title = std::move(title),
            .caption = "Each point is one launch of one process, " + pair.setting->words +
                       ". A period is a row of high points with the same spacing in both panels.",
            .body = std::move(plot)};
}

Finding period_finding(const std::vector<Pair>& pairs) {
    std::vector<Stall> stalls;
    std::int64_t launches = 0;
    std::size_t shortest = SIZE_MAX;
    Finding finding = period_kind.finding({.key = true});
    for (const Pair& pair : pairs) {
        const auto stall = find_stall(pair);
        finding.details[pair.setting->name] = stall.has_value();
        if (stall) {
            stalls.push_back(*stall);
        }
        for (const std::vector<LaunchTrace>& traces : pair.traces) {
            for (const LaunchTrace& trace : traces) {
                launches += std::ssize(trace.cycles) + 1;
                shortest = std::min(shortest, trace.cycles.size());
            }
        }
    }
    if (stalls.empty()) {
        finding.summary = fmt::format(
            "In {}, no slow one came back regularly; periods of up to {} launches would have shown.",
            show_count(launches, "launch", "launches"), shortest / fewest_cycles);
        finding.figures = {launches_figure(pairs.front(), "No slow launch recurs at a fixed count")};
        return finding;
    }
    std::vector<std::string> where;
    std::ranges::transform(stalls, std::back_inserter(where),
                           [](const Stall& stall) { return stall.pair->setting->words; });
    const Stall& stall = stalls.front();
    const double period = std::round(stall.recurrence.period);
    const std::string excess = show_time(stall.recurrence.excess);
    finding.verdict = Grade::limited;
    finding.defect = Defect::clear;
    finding.value = period;
    finding.headline = fmt::format("one launch in every {} stalls", period);
    finding.summary = fmt::format("One launch in every {} stalls for {}, in {}, at both kernel lengths ({}).",
                                  period, excess, place_words.at(stall.place), fmt::join(where, "; "));
    finding.remedy = fmt::format("Report medians, or take means over a multiple of {} launches.", period);
    finding.details["excess_ns"] = stall.recurrence.excess;
    finding.details["seen_in"] = place_words.at(stall.place);
    finding.figures = {
        launches_figure(*stall.pair, fmt::format("One launch in every {} stalls for {}", period, excess))};
    return finding;
}

Finding interference_finding(const std::vector<Pair>& pairs) {
    Finding finding = interference_kind.finding({.summary = "No delay recurs at a fixed interval of time."});
    for (const Pair& pair : pairs) {
        const double resolution = pair.cycle_ns(1);
        const auto found = pair.at_both_lengths([&](const LaunchTrace& trace) {
            return find_recurrences_in_time(trace.cycles, trace.least_excess, trace.starts, resolution);
        });
        // A stall that dwarfs the launches between keeps nearly the same distance in time too.
        const auto stall = found ? find_stall(pair) : std::nullopt;
        if (found && !(stall && 2 * stall->recurrence.excess > found->period)) {
            finding.verdict = Grade::limited;
            finding.value = found->period;
            finding.summary =
                fmt::format("Something delays a launch by {} about every {}, whatever the kernel's length.",
                            show_time(found->excess), show_time(found->period));
            finding.remedy = "Look for other work on the host or the device, and report medians.";
            finding.details["excess_ns"] = found->excess;
            break;
        }
    }
    return finding;
}

// The share of each process's time that its slow launches took beyond the median.
std::vector<double> losses_of(const std::vector<LaunchTrace>& traces) {
    std::vector<double> losses;
    for (const LaunchTrace& trace : traces) {
        const double typical = median(trace.cycles);
        const double threshold = slow_threshold(trace.cycles, trace.least_excess);
        double lost = 0;
        double total = 0;
        for (const double cycle : trace.cycles) {
            lost += cycle > threshold ? cycle - typical : 0;
            total += cycle;
        }
        losses.push_back(100 * lost / total);
    }
    return losses;
}

Estimate loss_of(const std::vector<LaunchTrace>& traces) {
    Estimate loss = estimate(losses_of(traces));
    if (loss.interval) {
        loss.interval = {std::max(0.0, loss.interval->front()), std::min(100.0, loss.interval->back())};
    }
    return loss;
}

Finding loss_finding(const std::vector<Pair>& pairs) {
    Intervals plot{.x = {"Time lost to slow launches", "%"}};
    for (const Pair& pair : pairs) {
        for (std::size_t length = 0; length < lengths.size(); ++length) {
            const Estimate loss = loss_of(pair.traces.at(length));
            plot.rows.push_back(
                {pair.setting->words, lengths.at(length) + " kernel", loss.value, loss.interval});
        }
    }
    const Intervals::Row first = plot.rows.front();
    const bool costly = first.value > 100 * tolerable_loss;
    const std::string claim = fmt::format("Slow launches take {} of the time of a run of short kernels",
                                          show_percent(first.value / 100));
    return loss_kind.finding(
        {.verdict = costly ? Grade::limited : Grade::trusted,
         .value = first.value,
         .interval = first.interval,
         .summary = fmt::format("{} ({}).", claim, first.label),
         .remedy = costly ? "Means and totals include this time; medians do not." : "",
         .figures = {{.name = "stalls-time-lost",
                      .title = claim,
                      .caption = "The time that slow launches, regular or not, took beyond the median. "
                                 "Bars are 95% intervals over processes.",
                      .body = std::move(plot)}},
         .per_process = losses_of(pairs.front().traces.front())});
}

Findings judge(const Readings& readings) {
    const std::vector<Pair> pairs = read_pairs(readings);
    if (!pairs.empty()) {
        return {period_finding(pairs), interference_finding(pairs), loss_finding(pairs)};
    }
    std::string reason =
        "The two kernel lengths ran too few launches, or too alike, to tell a period from interference.";
    for (std::size_t length = 0; length < lengths.size(); ++length) {
        if (const std::string job = job_name(settings[0], length); readings.of(job).empty()) {
            reason = why_not_timed(readings, job);
        }
    }
    return {period_kind.not_measured(reason), interference_kind.not_measured(reason),
            loss_kind.not_measured(reason)};
}

const Registration<Suite> suite{
    {.name = "stalls",
     .question = "Does a slow launch come back at regular intervals?",
     .position = 40,
     .plan = calibrated<plan>,
     .judge = judge,
     .findings = {period_kind, interference_kind, loss_kind},
     .not_under_cuda =
         "stalls inside one long queue show only in absolute stamps, which CUDA's events lack"}};

}  // namespace
}  // namespace tickproof::suites::stalls
