#include "runs/judge/metrics.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "judge/job_kinds.hpp"
#include "stats/summary.hpp"
#include "suite/chain_calibration.hpp"
#include "suite/visits.hpp"

namespace tickproof {
namespace {

// With fewer samples the median is the mean, and can shrug off nothing.
constexpr std::size_t fewest_for_a_median = 3;
// What a thread that had fallen asleep can add to such a lone sample.
constexpr double wake_up_allowance_ns = 200 * microsecond;

// One slow sample in a process is the host's doing as often as the driver's, so it counts as at most four
// typical ones. Slow samples that repeat count in full.
double mean_time(std::vector<double> times) {
    constexpr double most_medians = 4;
    std::ranges::sort(times);
    if (times.size() >= fewest_for_a_median) {
        times.back() =
            std::min(times.back(), std::max(times[times.size() - 2], most_medians * median(times)));
    }
    return mean(times);
}

using Visits = std::vector<std::vector<double>>;

std::vector<double> all_times(const Visits& visits) {
    const auto times = visits | std::views::join;
    return {times.begin(), times.end()};
}

double median_of_visits(const Visits& visits) {
    return median(all_times(visits));
}

// A host's slow spell covers one whole visit in about one process of five.
double mean_of_visits(Visits visits) {
    if (visits.size() >= fewest_for_a_median && visits.front().size() >= fewest_for_a_median) {
        visits.erase(std::ranges::max_element(visits, {}, [](Values times) { return mean(times); }));
    }
    return mean_time(all_times(visits));
}

struct PartOfRun {
    const Job* job = nullptr;
    TimedPart part;  // without its times
    std::map<int, Visits> by_process;
    std::vector<double> host_copies_ns;
    std::vector<double> after_user_events;  // 1 or 0 for each trial
};

// For each process that has one, its first trial that made user events.
std::map<int, const Trial*> first_user_events(const Run& run) {
    std::map<int, const Trial*> firsts;
    for (const Trial& trial : run.trials) {
        if (makes_user_events(run.manifest.jobs.at(trial.job))) {
            firsts.try_emplace(trial.process, &trial);
        }
    }
    return firsts;
}

void add_metrics(const std::string& id, const PartOfRun& timed, const ChainCalibration& chain,
                 Metrics& metrics) {
    const bool sized_in_steps =
        timed.job->workload.is<workload::Chain>() || timed.job->workload.is<workload::Startup>();
    const bool lone_samples = std::ranges::all_of(timed.by_process, [](const auto& process) {
        return all_times(process.second).size() < fewest_for_a_median;
    });
    const auto add = [&](const char* measure, Aspect aspect, auto summary) {
        if (!exemption_of(*timed.job, timed.part.name + "/" + measure).empty()) {
            return;
        }
        Metric& metric = metrics.emplace_back(
            Metric{.rule = {.id = fmt::format("{}/{}", id, measure),
                            .label = fmt::format("the {} time of {}/{} ({})", measure, timed.job->suite,
                                                 case_name(*timed.job), timed.part.words),
                            .aspect = aspect,
                            .place = timed.part.by_events ? Place::execution : Place::unknown,
                            .tolerance = timed.part.tolerance,
                            .least_change = lone_samples && timed.job->timing.mode == Mode::serial
                                                ? wake_up_allowance_ns
                                                : timed.part.least_change_ns,
                            .by_events = timed.part.by_events,
                            .chance_cost = timed.part.chance_cost_ns,
                            .of_a_case = true,
                            .case_id = case_id(*timed.job),
                            .median_twin = aspect == Aspect::mean && !lone_samples ? id + "/median" : "",
                            .driver_free = timed.part.driver_free,
                            .spell = timed.part.spell_ns},
                   .unit = "ns",
                   .work = timed.part.work,
                   .size = timed.part.size,
                   .work_ns = sized_in_steps ? timed.part.size * chain.step_ns : 0,
                   .host_copy_ns = mean(timed.host_copies_ns),
                   .after_user_events = mean(timed.after_user_events),
                   .method = timed.part.method});
        for (const auto& [process, visits] : timed.by_process) {
            metric.values.push_back(summary(visits));
        }
    };
    if (!lone_samples) {
        add("median", Aspect::level, median_of_visits);
    }
    add("mean", Aspect::mean, mean_of_visits);
}

// What a counter, a placement or CUPTI lacks is the machine's to give, and any other refusal is the driver's.
CaseStatus status_of(const Trial& trial, const Job& job, const Suite& suite) {
    if (trial.status == Status::ok) {
        return CaseStatus::measured;
    }
    const bool needs_the_machine =
        suite.judges_counts || job.placement.cpu || job.timing.method == TimingMethod::activity;
    return trial.status == Status::unsupported && !needs_the_machine ? CaseStatus::not_offered
                                                                     : CaseStatus::not_measured;
}

}  // namespace

std::string case_id(const Job& job) {
    return fmt::format("{}/cases/{}", job.suite, case_name(job));
}

std::string exemption_of(const Job& job, const std::string& part) {
    if (job.round < main_round) {
        return "A calibration runs once, in one process, and only chooses the work of the other cases.";
    }
    if (job.counting_pass) {
        return "It repeats a case under more counters, which slow it.";
    }
    const std::string name = case_name(job);
    for (const Exemption& exemption : find_suite(job.suite).exemptions) {
        for (const std::string& subject : {name, fmt::format("{}/{}", name, part)}) {
            if (fnmatch(exemption.pattern.c_str(), subject.c_str(), 0) == 0) {
                return exemption.reason;
            }
        }
    }
    return {};
}

void judge_cases(const Run& run, const Suite& suite, const Readings& readings, Judgement& judgement) {
    for (const Trial& trial : run.trials) {
        // Where there is room for a neighbour depends on which CPUs seem to share a core that day.
        if (const Job& job = run.manifest.jobs.at(trial.job);
            job.suite == suite.name && job.placement.neighbours.empty() &&
            (job.round < main_round || exemption_of(job).empty())) {
            const CaseStatus status = status_of(trial, job, suite);
            CaseStatus& best = judgement.cases.try_emplace(case_id(job), status).first->second;
            best = std::min(best, status);
        }
    }
    const std::map<int, const Trial*> user_events = first_user_events(run);
    std::map<std::string, PartOfRun> parts;
    for (const Reading& reading : readings.starting("")) {
        if (!exemption_of(*reading.job).empty()) {
            continue;
        }
        const auto first = user_events.find(reading.trial->process);
        const bool after_user_events =
            first != user_events.end() && first->second->begin_ns < reading.trial->begin_ns;
        for (TimedPart& part : suite.timed_parts(reading)) {
            if (exemption_of(*reading.job, part.name).empty()) {
                PartOfRun& timed = parts[case_id(*reading.job) + (part.name.empty() ? "" : "/" + part.name)];
                timed.by_process[reading.trial->process].push_back(std::exchange(part.times_ns, {}));
                timed.host_copies_ns.push_back(part.host_copy_ns);
                timed.after_user_events.push_back(after_user_events ? 1 : 0);
                timed.job = reading.job;
                timed.part = std::move(part);
            }
        }
    }
    const ChainCalibration chain = read_calibration(readings).value_or(ChainCalibration{});
    for (const auto& [id, timed] : parts) {
        add_metrics(id, timed, chain, judgement.case_metrics);
    }
}

namespace {

// The finding may be null.
Metric metric_from(const std::string& suite, const FindingKind& kind, const Finding* finding) {
    Metric metric{.rule = kind.compared.value()};
    metric.rule.id = finding == nullptr ? kind.id : finding->id;
    metric.rule.label = finding == nullptr ? kind.label : finding->label;
    for (std::string* id : {&metric.rule.id, &metric.rule.host_twin, &metric.rule.part_of}) {
        *id = id->empty() ? "" : fmt::format("{}/{}", suite, *id);
    }
    if (finding != nullptr && finding->value) {
        metric.unit = finding->unit;
        metric.work = finding->work;
        metric.method = finding->method;
        std::ranges::copy_if(finding->per_process, std::back_inserter(metric.values),
                             [](double value) { return std::isfinite(value); });
    }
    return metric;
}

}  // namespace

Metrics declared_metrics(const Suite& suite, const Findings& findings, const std::string& api) {
    Metrics metrics;
    for (const FindingKind& kind : suite.findings) {
        if (!kind.compared || (!kind.api.empty() && kind.api != api)) {
            continue;
        }
        const std::size_t before = metrics.size();
        for (const Finding& finding : findings) {
            if (finding.declared_as == kind.id) {
                metrics.push_back(metric_from(suite.name, kind, &finding));
            }
        }
        // A family may have no members, but a lone kind must be seen to go missing.
        if (metrics.size() == before && !kind.is_family()) {
            metrics.push_back(metric_from(suite.name, kind, nullptr));
        }
    }
    return metrics;
}

}  // namespace tickproof
