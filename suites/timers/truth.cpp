// Finds a true duration for every reading, from outside the timer that is on trial.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "judge/events/stamp_audit.hpp"
#include "stats/line.hpp"
#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

// One process's samples of one size.
struct Step {
    std::vector<double> host_ns;
    std::vector<double> event_ns;
    std::vector<double> own_ns;
    Reading trial;
    bool brief = false;  // the trial is the one of short work, where the bias is learnt

    const std::vector<double>& of(Channel channel) const {
        return channel == Channel::event ? event_ns : host_ns;
    }
};
using Steps = std::map<std::int64_t, Step>;

std::map<int, Steps> steps_by_process(const Readings& readings, const std::string& jobs) {
    std::map<int, Steps> processes;
    for (const Reading& reading : readings.starting(jobs + "/")) {
        const bool brief = reading.job->name == jobs + "/short" || reading.job->name == jobs + "/small";
        const double launches = reading.job->timing.graph_launches;
        for (const Sample& sample : reading.samples()) {
            if (reading.variant(sample).size == 0 && !brief) {
                continue;
            }
            Step& step = processes[reading.trial->process][reading.variant(sample).size];
            step.trial = reading;
            step.brief = brief;
            step.host_ns.push_back(*read(sample, Channel::host) / launches);
            step.event_ns.push_back(read(sample, Channel::event).value_or(NAN) / launches);
            if (const std::optional<double> own_ns = readings.audit().own_clock_ns(*reading.trial, sample)) {
                step.own_ns.push_back(*own_ns);
            }
        }
    }
    std::erase_if(processes, [](const auto& process) { return !process.second.begin()->second.brief; });
    return processes;
}

// What is read for no work. Transfers are not linear, since drivers switch method by size, so there it is the
// reading for the fewest bytes.
double portable_bias(const Steps& steps, Channel channel, bool linear) {
    const Step& shortest = steps.begin()->second;
    return linear ? chain_bias_ns(shortest.trial, channel) / shortest.trial.job->timing.graph_launches
                  : median(shortest.of(channel));
}

// How much event time grows when host time does. Each size gives its least disturbed sample.
double growth_against_host(const Reading& reading) {
    std::map<int, std::pair<double, double>> calmest;
    for (const Sample& sample : reading.samples()) {
        const std::pair times(*read(sample, Channel::host), read(sample, Channel::event).value_or(NAN));
        auto& kept = calmest.try_emplace(sample.variant, times).first->second;
        kept = times.first - times.second < kept.first - kept.second ? times : kept;
    }
    std::vector<double> host_ns;
    std::vector<double> event_ns;
    for (const auto& [variant, times] : calmest) {
        host_ns.push_back(times.first);
        event_ns.push_back(times.second);
    }
    constexpr double least_range_ns = 100 * microsecond;
    return maximum(host_ns) - minimum(host_ns) < least_range_ns ? NAN : fit_line(host_ns, event_ns).slope;
}

// The share of a command's duration that its event covers: all, unless host time shows otherwise.
double event_coverage(const Readings& readings, const std::string& command) {
    const std::optional<Estimate> growth = event_growth(readings, command);
    const bool short_of_it =
        growth && growth->value > 0 && growth->interval && (*growth->interval)[1] < 1 - growth_tolerance;
    return short_of_it ? growth->value : 1;
}

// What event time is good for, as a source of truth.
struct EventUse {
    bool trusted = false;
    double coverage = 1;
};

// Without a clock in the kernel. Host time is held against event time where that is trusted. Otherwise
// the truth is the size's median less the bias, and it varies only as far as the other timer confirms.
std::vector<double> portable_truth(const Step& step, Channel channel, double bias_ns,
                                   std::optional<double> event_bias_ns) {
    std::vector<double> truth(step.host_ns.size(), median(step.of(channel)) - bias_ns);
    if (channel == Channel::host && event_bias_ns) {
        std::ranges::transform(step.event_ns, truth.begin(),
                               [&](double event_ns) { return event_ns - *event_bias_ns; });
    } else if (channel == Channel::event) {
        const std::vector<double> gaps = Rung{step.host_ns, step.event_ns}.errors_ns();
        if (robust_spread(gaps) < robust_spread(step.event_ns)) {
            const double offset_ns = median(gaps) + bias_ns;
            std::ranges::transform(step.host_ns, truth.begin(),
                                   [&](double host_ns) { return host_ns - offset_ns; });
        }
    }
    return truth;
}

void add_process(Accuracy& accuracy, const Steps& steps, const std::set<std::int64_t>& sizes, Channel channel,
                 bool own_clock, EventUse events) {
    const bool linear = accuracy.of_kernels();
    const double bias_ns = portable_bias(steps, channel, linear);
    const auto event_bias_ns =
        events.trusted ? std::optional(portable_bias(steps, Channel::event, linear)) : std::nullopt;
    Ladder& ladder = accuracy.ladders.emplace_back();
    std::vector<double> brief_errors;
    std::vector<double> brief_spreads;
    for (const std::int64_t size : sizes) {
        Rung& rung = ladder.rungs.emplace_back();
        if (!steps.contains(size)) {
            continue;
        }
        const Step& step = steps.at(size);
        rung = {step.of(channel),
                own_clock ? step.own_ns : portable_truth(step, channel, bias_ns, event_bias_ns)};
        if (!own_clock && events.trusted) {
            std::ranges::for_each(rung.truth_ns, [&](double& truth_ns) { truth_ns /= events.coverage; });
        }
        if (step.brief && size > 0) {
            brief_errors.push_back(median(rung.errors_ns()));
            brief_spreads.push_back(robust_spread(rung.errors_ns()));
        }
    }
    ladder.bias_ns = own_clock ? median(brief_errors) : bias_ns;
    accuracy.chain_bias_ns.push_back(bias_ns);
    accuracy.noise_ns.push_back(median(brief_spreads));
    if (own_clock) {
        accuracy.own_clock_bias_ns.push_back(ladder.bias_ns);
    }
}

bool has_own_clock(const Steps& steps) {
    return std::ranges::all_of(
        steps, [](const auto& entry) { return entry.second.own_ns.size() == entry.second.host_ns.size(); });
}

std::string own_clock_refusal(const Readings& readings, const std::string& jobs) {
    for (const Reading& reading : readings.starting(jobs + "/")) {
        if (reading.trial->labels.contains("own_clock")) {
            return reading.trial->labels.at("own_clock");
        }
    }
    return "";
}

}  // namespace

std::optional<Estimate> event_growth(const Readings& readings, const std::string& command) {
    const std::vector<double> slopes = readings.per_process(longest_job(command), growth_against_host);
    return slopes.empty() ? std::nullopt : std::optional(estimate(slopes));
}

Accuracy measure_accuracy(const Readings& readings, const Timer& timer, const std::string& command) {
    Accuracy accuracy{.timer = timer, .command = command};
    const Channel channel = timer.channel;
    const std::string jobs = accuracy.of_kernels() ? timer.kernel_jobs() : command;
    std::map<int, Steps> processes = steps_by_process(readings, jobs);
    if (processes.empty()) {
        const bool uncalibrated = command == "kernel" && !read_calibration(readings);
        accuracy.why_missing = readings.why_missing(uncalibrated ? "pace" : jobs);
        return accuracy;
    }
    accuracy.untrusted = timer.method == TimingMethod::activity
                             ? !readings.audit().activity_faults.empty()
                             : channel == Channel::event && !readings.events_trusted();
    if (accuracy.untrusted) {
        return accuracy;
    }
    accuracy.own_clock_refusal = own_clock_refusal(readings, jobs);
    const auto clocked =
        std::ranges::count_if(processes, [](const auto& process) { return has_own_clock(process.second); });
    const bool own_clock = 2 * clocked > std::ssize(processes);
    std::erase_if(processes,
                  [&](const auto& process) { return own_clock && !has_own_clock(process.second); });

    std::set<std::int64_t> sizes;
    for (const auto& [process, steps] : processes) {
        for (const auto& [size, step] : steps) {
            sizes.insert(size);
        }
    }
    const bool with_events = !accuracy.of_kernels() || timer.method != TimingMethod::none;
    const EventUse events{with_events && readings.events_trusted(), event_coverage(readings, command)};
    for (const auto& [process, steps] : processes) {
        add_process(accuracy, steps, sizes, channel, own_clock, events);
    }
    const double tick_ns = channel == Channel::event ? readings.audit().ticks.of(Stamp::end) : 1;
    accuracy.raw = error_curve(accuracy.ladders, Correction::none, tick_ns);
    accuracy.corrected = error_curve(accuracy.ladders, Correction::subtract_bias, tick_ns);
    return accuracy;
}

}  // namespace tickproof::suites::timers
