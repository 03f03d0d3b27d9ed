#include "timers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "judge/events/stamp_audit.hpp"

namespace tickproof::suites::timers {
namespace {

// Stands in for a finding that rests on the stamps of markers, if those cannot be trusted.
std::optional<Finding> untrusted_marker_finding(const Readings& readings, const FindingKind& kind) {
    Finding finding = untrusted_event_finding(kind);
    if (!readings.events_trusted()) {
        return finding;
    }
    if (std::ranges::all_of(readings.audit().suites,
                            [](const auto& suite) { return suite.second.unstamped_markers.events == 0; })) {
        return std::nullopt;
    }
    finding.summary = "The stamps of markers are untrusted: some were missing in this run.";
    finding.remedy = "Time a command by its own event.";
    return finding;
}

// A marker does no work, so all that is read for it is bias.
Findings marker_findings(const Readings& readings, Channel channel) {
    const std::string timer = channel == Channel::event ? "event" : "host";
    const FindingKind kind = marker_bias_kind.named(timer);
    if (channel == Channel::event && !readings.of("marker/alone").empty()) {
        if (std::optional<Finding> untrusted = untrusted_marker_finding(readings, kind)) {
            return {*untrusted};
        }
    }
    const std::vector<double> medians = readings.medians("marker/alone", channel);
    if (medians.empty()) {
        return {kind.not_measured(readings.why_missing("marker/alone"))};
    }
    Finding bias = kind.estimated(estimate(medians));
    bias.summary =
        fmt::format("A marker, which does no work, reads {} of {} time.", show_time(*bias.value), timer);
    const auto spread = [channel](const Reading& reading) { return robust_spread(reading.values(channel)); };
    Finding noise = marker_noise_kind.named(timer).estimated(
        estimate_positive(readings.per_process("marker/alone", spread)));
    noise.summary = fmt::format("The {} time of a marker scatters by {}.", timer, show_scatter(*noise.value));
    return {bias, noise};
}

// A marker has no duration to read, but people time a kernel from the marker before it to the one after.
Finding marker_pair_finding(const Readings& readings) {
    const std::vector<double> excesses = readings.per_process("marker/around", [](const Reading& reading) {
        std::vector<double> excess_ns;
        for (const Batch& batch : reading.batches()) {
            const auto end_of = [&](std::size_t at) {
                return batch.samples[at].stamps.value_or(Stamps{})[Stamp::end].value_or(0);
            };
            if (batch.samples.size() == 3) {
                excess_ns.push_back(static_cast<double>(elapsed(end_of(0), end_of(2))) -
                                    read(batch.samples[1], Channel::event).value_or(0));
            }
        }
        return median(excess_ns);
    });
    if (excesses.empty()) {
        return marker_pair_kind.not_measured(readings.why_missing("marker/around"));
    }
    if (std::optional<Finding> untrusted = untrusted_marker_finding(readings, marker_pair_kind)) {
        return *untrusted;
    }
    Finding finding = marker_pair_kind.estimated(estimate(excesses));
    finding.verdict = Grade::limited;
    finding.summary = fmt::format(
        "Two markers around a kernel read {} more than the kernel's own event, which is 1% of a {} kernel.",
        show_time(*finding.value), show_time(100 * std::abs(*finding.value)));
    finding.remedy = "Time a kernel by its own event.";
    return finding;
}

Finding profiling_finding(const Readings& readings) {
    const std::vector<double> with = readings.medians("profiling", Channel::host, 0);
    const std::vector<double> without = readings.medians("profiling", Channel::host, 1);
    if (with.empty()) {
        return profiling_kind.not_measured(readings.why_missing("profiling"));
    }
    Finding finding = profiling_kind.estimated(estimate(Rung{with, without}.errors_ns()));
    const bool cuda = is_cuda(readings.device());
    constexpr double noticeable_share = 0.05;
    const double noticeable_ns = noticeable_share * mean(without);
    grade_within(finding, -std::numeric_limits<double>::infinity(), noticeable_ns,
                 cuda ? "Record no events where you do not read them."
                      : "Measure whole programs on a queue without CL_QUEUE_PROFILING_ENABLE.");
    finding.key = finding.interval && (*finding.interval)[0] > noticeable_ns;
    finding.summary = fmt::format("An empty launch takes {} with {} and {} without.", show_time(mean(with)),
                                  cuda ? "an event pair" : "profiling", show_time(mean(without)));
    if (finding.interval && finding.interval->front() <= 0 && finding.interval->back() >= 0) {
        finding.summary += " The difference is within the noise.";
    }
    return finding;
}

Finding unwaited_finding(const Readings& readings) {
    const std::string job = readings.of("kernel/long").empty() ? "kernel/medium" : "kernel/long";
    const auto of_longest = [&](Channel channel) {
        return readings.per_process(job, [channel](const Reading& reading) {
            return median(reading.values(channel, reading.last_variant()));
        });
    };
    const std::vector<double> unwaited = of_longest(Channel::enqueue);
    if (unwaited.empty()) {
        return unwaited_kind.not_measured(readings.why_missing("kernel/long"));
    }
    Finding finding = unwaited_kind.estimated(estimate_positive(unwaited));
    finding.summary = fmt::format("Without a wait, a host timer reads {} for a kernel that takes {}.",
                                  show_time(*finding.value), show_time(median(of_longest(Channel::host))));
    finding.remedy =
        fmt::format("Stop a host timer only after {}.",
                    is_cuda(readings.device()) ? "a synchronize" : "clWaitForEvents or clFinish");
    return finding;
}

Finding cupti_times_finding(const Readings& readings) {
    std::int64_t checked = 0;
    for (const Reading& reading : readings.starting("cupti/")) {
        checked += std::ssize(reading.trial->samples);
    }
    if (checked == 0) {
        return cupti_times_kind.not_measured(readings.why_missing("cupti"),
                                             "CUPTI comes with the CUDA toolkit, and with PyTorch.");
    }
    const FaultTallies& faults = readings.audit().activity_faults;
    if (faults.empty()) {
        return cupti_times_kind.finding(
            {.value = 0, .summary = fmt::format("No fault in {}.", show_count(checked, "CUPTI timing"))});
    }
    const auto& [fault, tally] = commonest_fault(faults);
    return cupti_times_kind.finding(
        {.verdict = Grade::untrusted,
         .fault = fault,
         .value = static_cast<double>(tally.events),
         .summary =
             fmt::format("CUPTI's times are untrusted: {} in {} of {}; {}.", describe_fault(fault),
                         fmt::group_digits(tally.events), show_count(checked, "record"), tally.example()),
         .remedy = "Profilers show these times. Try the CUPTI of the driver's own CUDA version, and send "
                   "this finding to NVIDIA."});
}

Findings judge(const Readings& readings) {
    Findings findings;
    std::vector<Accuracy> all;
    const Device& device = readings.device();
    for (const Timer& timer : timers_of(device)) {
        for (const char* command :
             commands_of(device).first(timer.times_every_command() ? commands_of(device).size() : 1)) {
            append(findings, accuracy_findings(all.emplace_back(measure_accuracy(readings, timer, command))));
        }
        if (timer.times_every_command()) {
            append(findings, marker_findings(readings, timer.channel));
        }
    }
    findings.front().figures = accuracy_figures(all);
    append(findings, clock_findings(readings));
    append(findings, ageing_findings(readings));
    if (device.capabilities.stamps) {
        findings.push_back(marker_pair_finding(readings));
    }
    append(findings, {profiling_finding(readings), unwaited_finding(readings)});
    if (is_cuda(device)) {
        findings.insert(findings.begin(), choice_finding(all));
        findings.push_back(cupti_times_finding(readings));
    }
    return findings;
}

const Registration<Suite> registration{
    {.name = "timers",
     .question = "Which durations can host time and event time be trusted to read?",
     .position = 20,
     .plan = plan,
     .judge = judge,
     .answer = timer_answer,
     .findings = {event_bias_kind,  event_noise_kind, tick_kind,         profiling_kind,  bias_kind,
                  noise_kind,       floor_kind,       corrected_kind,    chain_bias_kind, own_bias_kind,
                  agreement_kind,   marker_bias_kind, marker_noise_kind, stamp_tick_kind, command_tick_kind,
                  growth_kind,      uncovered_kind,   aged_tick_kind,    rate_kind,       ageing_kind,
                  marker_pair_kind, host_tick_kind,   unwaited_kind,     gated_bias_kind, graph_bias_kind,
                  cupti_bias_kind,  cupti_times_kind, choice_kind},
     .exemptions = {{"*kernel/long/0/*",
                     "This one empty kernel takes the cost of a first launch, which depends on what ran "
                     "before it. `kernel/short` compares empty kernels."}},
     .not_under_cuda = "an event has no stamp, so its clock cannot be followed from one command to the next, "
                       "and there are no buffers to map"}};

}  // namespace
}  // namespace tickproof::suites::timers
