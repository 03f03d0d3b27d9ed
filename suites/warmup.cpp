// What does the first run pay for, and when do timings settle?
#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numeric>

#include "judge/series/steady_state.hpp"
#include "suite/series.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::warmup {
namespace {

constexpr std::int64_t buffer_bytes = 8 * mebibyte;  // above the size that allocators serve from a pool
constexpr double kernel_ns = 200 * microsecond;      // long enough that launch noise does not hide a trend
constexpr int quick_runs = 400;
constexpr std::array<std::int64_t, 4> idle_times_ns{0, millisecond, 5 * millisecond, 30 * millisecond};
constexpr double notable_wake_share = 0.05;  // of a launch without a pause
constexpr double slow_first_ratio = 1.5;     // a first launch this much slower is one more run to discard

const FindingKind class_kind{"class", "", "the trend of timings in a new process"};
const FindingKind discard_kind{"discard", "runs", "the number of runs to discard"};
const FindingKind startup_kind{"startup", "ns", "start-up time", MetricRule{.tolerance = 0.3}};
const FindingKind wake_kind{"wake", "ns", "what a pause adds to the next launch"};

FindingKind cost_kind(std::string id, const std::string& step) {
    return {std::move(id), "ns", "the cost of " + step};
}

// One step on the way to a first result.
struct Cost {
    FindingKind kind;
    std::string job;
    std::string series;
    std::string baseline;  // a series to subtract, or empty
    std::string label;     // in the figure
    std::string sentence;
};
const std::array<Cost, 7> costs{{
    {cost_kind("platform", "loading the drivers"), "cached", "platform_ns", "", "Platform",
     "Loading the drivers and finding the device takes {}."},
    {cost_kind("context", "a context and a queue"), "cached", "context_ns", "", "Context",
     "Creating a context and a queue takes {}."},
    {cost_kind("build_cold", "a cold build"), "cold", "build_ns", "", "Build",
     "Building a small kernel takes {} with an empty cache."},
    {cost_kind("build_cached", "a cached build"), "cached", "build_ns", "", "Build",
     "Building it again in a later process takes {}."},
    {cost_kind("first_launch_cold", "the first launch after a cold build"), "cold", "first_launch_ns",
     "later_launch_ns", "First launch", "After a cold build, the first launch adds {}."},
    {cost_kind("first_launch", "the first launch after a cached build"), "cached", "first_launch_ns",
     "later_launch_ns", "First launch", "After a cached build, the first launch adds {}."},
    {cost_kind("allocation", "lazy allocation"), "cached", "untouched_launch_ns", "written_launch_ns",
     "Lazy allocation",
     "A launch adds {} when it is the first to touch its buffer of " + show_bytes(buffer_bytes) + "."},
}};

FindingKinds all_kinds() {
    FindingKinds kinds{class_kind, discard_kind, startup_kind, wake_kind};
    std::ranges::transform(costs, std::back_inserter(kinds), &Cost::kind);
    return kinds;
}

Job startup_job(std::string name, int processes) {
    return {.name = std::move(name), .workload = workload::Startup{buffer_bytes}, .processes = processes};
}

Jobs plan(const Planning& planning) {
    if (planning.round == 0) {
        return {calibration_job(), startup_job("fill_cache", 1)};
    }
    if (planning.round > 1) {
        return {};
    }
    const Profile& profile = planning.profile;
    // A cold start needs a process of its own and compiles everything anew, so there are few.
    Job cold = startup_job("cold", std::max(1, profile.processes / 4));
    Job cached = startup_job("cached", std::max(5, profile.processes - 1));
    cold.own_process = cold.cold_caches = cached.own_process = true;
    const auto chain = read_calibration(planning.readings);
    if (!chain) {
        return {cold, cached};
    }
    const std::int64_t steps = chain->steps_for(kernel_ns);
    cached.workload = workload::Startup{.bytes = buffer_bytes, .series = true};
    cached.timing = {.variants = {{.size = steps}},
                     .warmup_blocks = 1,
                     .blocks = quick_runs * profile.effort,
                     .min_blocks = quick_runs / 2,
                     .budget_ns = 400 * millisecond * profile.effort};
    Job wake{.name = "wake",
             .workload = workload::Chain{},
             .timing = {.variants = {}, .warmup_blocks = 1, .blocks = 4 + profile.effort},
             .processes = std::max(3, profile.processes / 2)};
    for (const std::int64_t idle_ns : idle_times_ns) {
        wake.timing.variants.push_back({.size = steps, .idle_ns = idle_ns});
    }
    return {cold, cached, wake};
}

double cost_in(const Reading& reading, const Cost& cost) {
    return median(reading.series(cost.series)) -
           (cost.baseline.empty() ? 0 : median(reading.series(cost.baseline)));
}

Estimate estimate_cost(const Readings& readings, const std::string& job, const Cost& cost) {
    return estimate_positive(
        readings.per_process(job, [&](const Reading& reading) { return cost_in(reading, cost); }));
}

Finding cost_finding(const Readings& readings, const Cost& cost) {
    const Estimate time = estimate_cost(readings, cost.job, cost);
    if (std::isnan(time.value)) {
        return cost.kind.not_measured(readings.why_missing(cost.job));
    }
    const std::string amount = time.value > 0 ? show_time(time.value) : "no measurable time";
    Finding finding = cost.kind.finding(
        {.value = time.value,
         .interval = time.interval,
         .summary = fmt::format(fmt::runtime(cost.sentence), amount) +
                    (time.interval ? "" : " That is from one process, so it has no interval."),
         .remedy = time.interval ? "" : "Run with --profile nightly for more processes."});
    if (!time.interval) {
        leave_undecided(finding);
    }
    return finding;
}

Timeline::Lane startup_lane(const Readings& readings, const std::string& job, std::string label) {
    Timeline::Lane lane{.label = std::move(label)};
    double total = 0;
    for (const Cost& cost : costs) {
        const double time = estimate_cost(readings, job, cost).value;
        if (cost.job == "cached" && time > 0) {
            lane.spans.push_back({.from = total, .to = total + time, .label = cost.label});
            total += time;
        }
    }
    lane.note = show_time(total);
    return lane;
}

Finding total_finding(const Readings& readings) {
    const Estimate total = estimate_positive(readings.per_process("cached", [](const Reading& reading) {
        double sum = 0;
        for (const Cost& cost : costs) {
            sum += cost.job == "cached" ? cost_in(reading, cost) : 0;
        }
        return sum;
    }));
    Timeline plot{.x = {"Time", "ns"}, .lanes = {startup_lane(readings, "cached", "Cached build")}};
    if (plot.lanes[0].spans.empty() || std::isnan(total.value)) {
        return startup_kind.not_measured(readings.why_missing("cached"));
    }
    const auto largest =
        std::ranges::max(plot.lanes[0].spans, {}, [](const auto& span) { return span.to - span.from; });
    plot.lanes[0].note = show_time(total.value);
    if (auto cold = startup_lane(readings, "cold", "Cold build"); !cold.spans.empty()) {
        plot.lanes.push_back(std::move(cold));
    }
    const std::string claim = fmt::format(
        "With the build cached, a new process pays {} before its first result", show_time(total.value));
    return startup_kind.finding(
        {.value = total.value,
         .interval = total.interval,
         .summary = fmt::format("{}; the largest part is \"{}\", at {}.", claim, largest.label,
                                show_time(largest.to - largest.from)),
         .remedy = "Build, write each buffer and launch once before you start the timer.",
         .figures = {{.name = "warmup-startup",
                      .title = claim,
                      .caption = "Each bar stacks the one-off costs of a new process in host time, with the "
                                 "driver's build cache filled or empty.",
                      .body = std::move(plot)}},
         .per_process = total.per_process});
}

Finding wake_finding(const Readings& readings) {
    Intervals plot{.x = {"Added to the next launch", "ns"}, .marks = {{0, "no pause"}}};
    for (int variant = 1; variant < std::ssize(idle_times_ns); ++variant) {
        const Estimate added = estimate(readings.per_process("wake", [&](const Reading& reading) {
            return median(reading.values(Channel::host, variant)) - median(reading.values(Channel::host, 0));
        }));
        plot.rows.push_back({.label = show_time(static_cast<double>(idle_times_ns.at(variant))) + " idle",
                             .value = added.value,
                             .interval = added.interval});
    }
    const Intervals::Row longest = plot.rows.back();
    if (std::isnan(longest.value)) {
        return wake_kind.not_measured(why_not_timed(readings, "wake"));
    }
    const bool unclear = longest.value > 0 && longest.interval && longest.interval->front() <= 0;
    const bool notable =
        longest.value > notable_wake_share * median(readings.medians("wake", Channel::host, 0));
    const std::string claim = longest.value > 0
                                  ? fmt::format("A launch after {} {} {} longer", longest.label,
                                                unclear ? "may take" : "takes", show_time(longest.value))
                                  : fmt::format("A launch after {} takes no longer", longest.label);
    Finding finding = wake_kind.finding(
        {.verdict = notable ? Grade::limited : Grade::trusted,
         .value = longest.value,
         .interval = longest.interval,
         .summary = claim + (unclear ? " in host time, which is within the noise." : " in host time."),
         .remedy = notable ? "Time launches back to back, or discard the first after each pause." : "",
         .figures = {{.name = "warmup-wake",
                      .title = claim,
                      .caption =
                          "Host time of a launch after a pause, less that of one without. Bars are 95% "
                          "intervals over processes.",
                      .body = std::move(plot)}}});
    if (notable && unclear) {
        leave_undecided(finding);
    }
    return finding;
}

Figure series_figure(const JobSeries& series, const SeriesShape& shape, std::string title) {
    SeriesPlot plot{.x = {"Run after the first"}, .panels = {{.y = {"Kernel, " + series.timer(), "ns"}}}};
    Series typical = plot_in_order("median of the processes", median_series(series.processes), true);
    for (const double run : typical.x) {
        std::vector<double> column;
        column.reserve(series.processes.size());
        for (const Values process : series.processes) {
            column.push_back(process[static_cast<std::size_t>(run) - 1]);
        }
        typical.low.push_back(quantile(column, 0.25));
        typical.high.push_back(quantile(column, 0.75));
    }
    plot.panels[0].series = {std::move(typical)};
    plot.panels[0].marks = {{shape.late, "final level"}};
    if (shape.kind == SeriesClass::warmup) {
        plot.marks = {{static_cast<double>(*shape.discard), "steady from here"}};
    }
    return {.name = "warmup-series",
            .title = std::move(title),
            .caption =
                "One kernel, run again and again in new processes. The band holds the middle half of the "
                "processes; a steady series lies along the final level.",
            .body = std::move(plot)};
}

// A host's caches alone can make the first runs of a process a little slower.
constexpr double notable_warm_up = 1.5;

Finding class_finding(const JobSeries& series, const SeriesShape& shape) {
    const std::string claim = describe_shape("After the first launch, timings", shape, "ns");
    Finding finding = class_kind.finding(grade_shape(class_kind.id, claim, shape));
    if (shape.kind == SeriesClass::slowdown) {
        finding.headline = "timings slow down as a process goes on";
        finding.defect = Defect::clear;
    } else if (shape.kind == SeriesClass::warmup && shape.early > notable_warm_up * shape.late) {
        finding.defect = Defect::possible;
    }
    finding.figures = {series_figure(series, shape, claim)};
    finding.details.insert({{"early_ns", shape.early}, {"late_ns", shape.late}, {"timer", series.timer()}});
    return finding;
}

Finding discard_finding(const Readings& readings, const SeriesShape& shape) {
    if (!shape.discard) {
        return discard_kind.no_answer("Timings do not settle, so no number of discarded runs is enough.");
    }
    const double first_ratio = median(readings.per_process("cached", [](const Reading& reading) {
        const auto& all = reading.trial->samples;
        return all.empty() ? NAN : *read(all.front(), Channel::host) / median(reading.values(Channel::host));
    }));
    const auto runs = static_cast<std::int64_t>(*shape.discard) +
                      (*shape.discard > 0 || first_ratio > slow_first_ratio ? 1 : 0);
    return discard_kind.finding(
        {.verdict = runs > 1 ? Grade::limited : Grade::trusted,
         .value = static_cast<double>(runs),
         .summary = fmt::format("{} in a new process; the first takes {} times the usual host time.",
                                runs == 0 ? "A kernel's time is steady after its first launch"
                                          : fmt::format("Discard {} of a kernel", show_count(runs, "run")),
                                show_number(first_ratio)),
         .remedy = runs > 1 ? "Set your benchmark's warm-up to at least that many runs." : "",
         .details = {{"first_ratio", first_ratio}}});
}

Findings judge(const Readings& readings) {
    Findings findings;
    const JobSeries series = read_series(readings, "cached");
    if (const auto shape = classify_replicates(series.processes)) {
        findings = {class_finding(series, *shape), discard_finding(readings, *shape)};
    } else {
        const std::string reason = series.processes.empty() ? why_not_timed(readings, "cached")
                                                            : "Too few runs were timed to show a trend.";
        findings = {class_kind.not_measured(reason), discard_kind.not_measured(reason)};
    }
    findings.push_back(total_finding(readings));
    for (const Cost& cost : costs) {
        findings.push_back(cost_finding(readings, cost));
    }
    findings.push_back(wake_finding(readings));
    return findings;
}

// With empty caches there may be only one process, whose steps are too erratic to compare one by one.
TimedParts startup_parts(const Reading& reading) {
    TimedParts parts = timed_parts(reading);
    if (!reading.job->cold_caches) {
        return parts;
    }
    double total_ns = 0;
    for (const TimedPart& part : parts) {
        total_ns += std::reduce(part.times_ns.begin(), part.times_ns.end());
    }
    return {{.words = "all its steps", .times_ns = {total_ns}}};
}

Answer warm_up_answer(const Readings& /*readings*/, const Findings& findings) {
    Answer answer{.question = "How long does warm-up last?",
                  .rows = {{"Start-up, to the first result", startup_kind.shown_in(findings)}}};
    if (const Finding* discard = discard_kind.measured_in(findings)) {
        const std::int64_t runs = std::llround(discard->value.value());
        answer.reply = runs == 0 ? "Launch once before you time. Later launches are steady at once."
                                 : fmt::format("Discard the first {} in each new process.",
                                               runs == 1 ? "run" : show_count(runs, "run"));
        answer.rows.push_back({"First launch, against later ones",
                               "×" + show_number(discard->number("first_ratio").value_or(NAN))});
    } else {
        answer.reply = find_finding(findings, discard_kind.id)->summary;
    }
    if (const Finding* wake = wake_kind.measured_in(findings)) {
        answer.rows.push_back({fmt::format("Added after {} idle", show_time(idle_times_ns.back())),
                               wake->value <= 0 ? "nothing"
                               : wake->interval && wake->interval->front() <= 0
                                   ? "undecided"
                                   : wake_kind.shown_in(findings)});
    }
    return answer;
}

const Registration<Suite> suite{{.name = "warmup",
                                 .question = "What does the first run pay for, and when do timings settle?",
                                 .position = 50,
                                 .plan = plan,
                                 .judge = judge,
                                 .answer = warm_up_answer,
                                 .findings = all_kinds(),
                                 .timed_parts = startup_parts}};

}  // namespace
}  // namespace tickproof::suites::warmup
