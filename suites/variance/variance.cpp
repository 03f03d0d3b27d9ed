// How much do timings of the same work vary, and how many does it take to know one within 1%?
#include <algorithm>
#include <array>
#include <cmath>

#include "checks/modes.hpp"
#include "fixed_work.hpp"
#include "stats/serial.hpp"
#include "stats/spread.hpp"
#include "suite/paced.hpp"
#include "suite/series.hpp"
#include "suite/suite.hpp"

namespace tickproof::suites::variance {
namespace {

constexpr double kernel_ns = 200 * microsecond;  // long enough that the timer's own noise is a small part
constexpr int quick_samples = 300;
constexpr double precision = 0.01;
constexpr double heavy_tail_ratio = 1.5;     // of the 99th percentile to the median: enough to move a mean
constexpr double notable_correlation = 0.3;  // about halves what the samples are worth
constexpr std::int64_t affordable_processes = 10;

struct Work {
    std::string job;
    std::string words;
};
const std::array<Work, 3> works{
    {{"compute", "a compute kernel"}, {"memory", "an image kernel"}, {"transfer", "a write to the device"}}};

Jobs plan(const Planning& planning, const Pace& pace) {
    const auto job = [&](const Work& work, std::string workload, std::int64_t size, std::int64_t budget_ns) {
        return Job{.name = work.job,
                   .workload = std::move(workload),
                   .timing = {.arms = {{.size = size}},
                              .warmup_blocks = 10,
                              .blocks = quick_samples * planning.profile.effort,
                              .min_blocks = quick_samples / 5,
                              .budget_ns = budget_ns * planning.profile.effort},
                   .processes = planning.profile.processes};
    };
    Jobs jobs{job(works[0], "chain", pace.steps_for(kernel_ns), 200 * millisecond),
              job(works[1], "gain", mebibyte / 4, 40 * millisecond),
              job(works[2], "transfer", mebibyte, 40 * millisecond)};
    jobs.back().texts["command"] = "write";
    add_fixed_work(jobs, planning);
    return jobs;
}

template <typename Summary>
std::vector<double> of_each(const JobSeries& series, Summary summary) {
    std::vector<double> summaries;
    std::ranges::transform(series.processes, std::back_inserter(summaries), summary);
    return summaries;
}

double tail_ratio(Values samples) {
    return quantile(samples, 0.99) / median(samples);
}

double neighbour_correlation(Values samples) {
    return autocorrelation(ranks(samples), 1);
}

Finding within_finding(const JobSeries& series, const Spread& spread) {
    const Estimate within = estimate_positive(
        of_each(series, [](Values samples) { return 100 * robust_spread(samples) / median(samples); }));
    return {.id = "within",
            .value = within.value,
            .unit = "%",
            .interval = within.interval,
            .summary = fmt::format("Within a process, the {} of a {} kernel varies by {}.", series.timer(),
                                   show_time(spread.centre), show_percent(within.value / 100)),
            .per_process = within.per_process};
}

Finding between_finding(const JobSeries& series, const Spread& spread) {
    Intervals plot{.x = {"Kernel, " + series.timer(), "ns"},
                   .marks = {{spread.centre, "mean of the medians"}}};
    for (const Values samples : series.processes) {
        plot.rows.push_back({.label = fmt::format("Process {}", plot.rows.size() + 1),
                             .value = median(samples),
                             .interval = {{quantile(samples, 0.25), quantile(samples, 0.75)}}});
    }
    const std::string claim =
        spread.between > 0
            ? fmt::format("Processes differ by {} beyond their own noise", show_percent(spread.between))
            : "Processes differ by no more than their own noise";
    const bool matters = spread.between > precision;
    return {
        .id = "between",
        .verdict = matters ? Verdict::limited : Verdict::trusted,
        .value = 100 * spread.between,
        .unit = "%",
        .summary = claim + ".",
        .remedy = matters ? "Repeat in new processes: more samples in one do not reduce this." : "",
        .figures = {
            {.name = "variance-processes",
             .title = claim,
             .caption =
                 "The median and the middle half of each process's timings, in the order the processes ran.",
             .body = std::move(plot)}}};
}

Finding tail_finding(const JobSeries& series) {
    const Estimate ratio = estimate_positive(of_each(series, tail_ratio));
    const bool heavy = ratio.value > heavy_tail_ratio;
    return {.id = "tail",
            .verdict = heavy ? Verdict::limited : Verdict::trusted,
            .value = ratio.value,
            .unit = "ratio",
            .interval = ratio.interval,
            .summary = fmt::format("One launch in a hundred takes at least {} longer than the median.",
                                   show_percent(ratio.value - 1)),
            .remedy = heavy ? "Report medians, and the tail beside them if it matters to you." : "",
            .per_process = ratio.per_process};
}

Finding correlation_finding(const JobSeries& series) {
    Estimate correlation = estimate(of_each(series, neighbour_correlation));
    if (correlation.interval) {
        correlation.interval = {std::max(-1.0, correlation.interval->front()),
                                std::min(1.0, correlation.interval->back())};
    }
    const double worth = median(of_each(series, [](Values samples) {
        return effective_sample_size(ranks(samples)) / static_cast<double>(samples.size());
    }));
    const bool notable = correlation.value > notable_correlation;
    return {.id = "autocorrelation",
            .verdict = notable ? Verdict::limited : Verdict::trusted,
            .value = correlation.value,
            .interval = correlation.interval,
            .summary = fmt::format(
                "Successive timings correlate by {:.2f}, and 100 are worth {:.0f} independent ones.",
                correlation.value, std::max(1.0, 100 * worth)),
            .remedy = notable ? "Take intervals over processes; one over samples would be too narrow." : "",
            .details = {{"effective_share", worth}}};
}

Figure modes_figure(const JobSeries& series, const std::vector<TimingMode>& modes, std::string title) {
    constexpr std::size_t most_processes = 6;
    constexpr std::size_t most_values = 1000;
    Distribution plot{.x = {"Kernel, " + series.timer(), "ns", true}};
    for (const Values samples :
         Replicates(series.processes).first(std::min(most_processes, series.processes.size()))) {
        const Values shown = samples.first(std::min(most_values, samples.size()));
        plot.groups.push_back(
            {fmt::format("Process {}", plot.groups.size() + 1), {shown.begin(), shown.end()}});
    }
    for (const TimingMode& mode : modes) {
        plot.marks.push_back({mode.centre, show_time(mode.centre)});
    }
    return {.name = "variance-modes",
            .title = std::move(title),
            .caption =
                "How the timings of one kernel are distributed in each process. A mode counts when most "
                "processes show it.",
            .body = std::move(plot)};
}

Finding modes_finding(const JobSeries& series) {
    const std::vector<TimingMode> modes = find_common_modes(series.processes, series.tick_ns);
    if (modes.empty()) {
        return not_measured("modes", "Too few launches were timed to show modes.");
    }
    Finding finding{.id = "modes", .value = static_cast<double>(modes.size()), .unit = "modes"};
    std::string claim = "Timings gather around one value, " + show_time(modes[0].centre);
    if (modes.size() > 1) {
        std::vector<std::string> parts;
        std::ranges::transform(modes, std::back_inserter(parts), [](const TimingMode& mode) {
            return fmt::format("{} ({})", show_time(mode.centre), show_percent(mode.share));
        });
        claim = fmt::format("Timings fall into {} modes: {}", modes.size(), fmt::join(parts, ", "));
        finding.verdict = Verdict::limited;
        finding.remedy = "Report each mode and its share: a median can jump from one to the other.";
        finding.key = true;
    }
    finding.summary = claim + ".";
    finding.figures = {modes_figure(series, modes, claim)};
    return finding;
}

std::string why_no_spread(const Readings& readings, const std::string& job) {
    return readings.of(job).empty() ? why_not_timed(readings, job)
                                    : "A spread needs enough samples from two processes or more.";
}

// Also adds the work's row to the table.
Finding processes_finding(const Readings& readings, const Work& work, Table& table) {
    const std::string id = work.job + "/processes";
    const JobSeries series = read_series(readings, work.job);
    const auto spread = split_spread(series.processes);
    if (!spread) {
        return not_measured(id, why_no_spread(readings, work.job));
    }
    const SamplingPlan needed = plan_sampling(*spread, precision);
    const std::string processes = show_count(needed.processes, "process", "processes");
    const std::string samples = show_count(needed.samples, "sample");
    table.rows.push_back({work.words, series.timer(), show_time(spread->centre), show_percent(spread->within),
                          show_percent(spread->between), processes + " of " + samples});
    const bool costly = needed.processes > affordable_processes;
    return {.id = id,
            .verdict = costly ? Verdict::limited : Verdict::trusted,
            .value = static_cast<double>(needed.processes),
            .unit = "processes",
            .summary = fmt::format("Timing {} of {} to ±1% takes about {} of {}.", work.words,
                                   show_time(spread->centre), processes, samples),
            .remedy = costly ? "Quieten the machine, or alternate what you compare within each process." : "",
            .details = {{"samples", static_cast<double>(needed.samples)}, {"timer", series.timer()}}};
}

Findings judge(const Readings& readings) {
    Findings findings;
    Table table{.columns = {"Work", "Timer", "Median", "Within a process", "Between processes", "For ±1%"}};
    for (const Work& work : works) {
        findings.push_back(processes_finding(readings, work, table));
    }
    if (Finding& first = findings.front(); first.value) {
        first.key = true;
        first.figures = {{.name = "variance-plan",
                          .title = first.summary.substr(0, first.summary.size() - 1),
                          .caption = "Spreads are robust standard deviations. The last column makes the 95% "
                                     "interval of the processes' medians about ±1%.",
                          .body = std::move(table)}};
    }
    const JobSeries series = read_series(readings, works[0].job);
    if (const auto spread = split_spread(series.processes)) {
        append(findings, {within_finding(series, *spread), between_finding(series, *spread),
                          tail_finding(series), correlation_finding(series), modes_finding(series)});
    } else {
        for (const char* id : {"within", "between", "tail", "autocorrelation", "modes"}) {
            findings.push_back(not_measured(id, why_no_spread(readings, works[0].job)));
        }
    }
    append(findings, judge_fixed_work(readings));
    return findings;
}

const std::vector<MetricRule> metrics{
    {.id = "fixed/event",
     .label = "kernel time",
     .place = Place::execution,
     .gating = true,
     .by_events = true,
     .host_twin = "fixed/host"},
    {.id = "fixed/host", .label = "kernel time by the host clock", .place = Place::execution},
    {.id = "fixed/clock",
     .label = "the GPU's clock",
     .place = Place::gpu_clock,
     .by_events = true,
     .part_of = "fixed/event"},
    {.id = "within",
     .label = "the spread of kernel time",
     .aspect = Aspect::spread,
     .tolerance = 1,
     .least_change = 1,
     .by_events = true},
    {.id = "tail",
     .label = "the tail of kernel time",
     .aspect = Aspect::tail,
     .tolerance = 0.3,
     .by_events = true}};

const Registration<Suite> suite{{.name = "variance",
                                 .question = "How much do timings vary, and how many does ±1% take?",
                                 .position = 60,
                                 .plan = paced<plan>,
                                 .judge = judge,
                                 .metrics = metrics}};

}  // namespace
}  // namespace tickproof::suites::variance
