// One worker launches a short burst of kernels every second or so, for as long as the profile asks. The audit
// of every event finds its wraps, jumps and wrong rates, and `event/tick_aged` a tick that grows.

#include <algorithm>

#include "judge/events/clock_rate.hpp"
#include "judge/events/stamp_audit.hpp"
#include "suite/visits.hpp"
#include "timers.hpp"

namespace tickproof::suites::timers {
namespace {

// Each stretch is a trial, so it is checked, stored and shown as progress when it ends, and has a tick of its
// own.
constexpr std::int64_t longest_stretch_ns = 60 * second;
constexpr std::int64_t fewest_stretches = 12;
// Under the shortest deadline that can prove a hang, and too short to hide a wrap.
constexpr std::int64_t longest_pause_ns = second;
// A stretch then has enough stamps to show its tick.
constexpr std::int64_t fewest_bursts = 12;
constexpr std::size_t kernels_of_a_burst = 8;

std::vector<Bracketed> bracketed_events(const std::vector<Reading>& stretches) {
    std::vector<Bracketed> events;
    for (const Reading& stretch : stretches) {
        for (const Sample& sample : stretch.samples()) {
            if (read(sample, Channel::event)) {
                events.push_back(event_of(sample).bracketed());
            }
        }
    }
    return events;
}

// The tightest bracket of each stretch bounds how far the two clocks have moved apart.
Figure ageing_figure(const std::vector<Reading>& stretches, std::string title) {
    Series lead{.name = "event clock"};
    std::optional<Bracketed> first;
    for (const Reading& stretch : stretches) {
        const std::vector<Bracketed> events = bracketed_events({stretch});
        if (events.empty()) {
            continue;
        }
        const Bracketed now = std::ranges::min(events, {}, &Bracketed::host_ns);
        first = first.value_or(now);
        const auto age_ns = static_cast<double>(now.host_begin_ns - first->host_begin_ns);
        lead.x.push_back(age_ns);
        lead.y.push_back(static_cast<double>(elapsed(first->begin, now.begin)) - age_ns);
        lead.low.push_back(lead.y.back() - now.host_ns());
        lead.high.push_back(lead.y.back() + first->host_ns());
    }
    return {.name = "timers-ageing",
            .title = std::move(title),
            .caption =
                "How far the event clock has moved ahead of the host's in one context. A straight line is a "
                "steady rate. The band is what the host's waits leave open.",
            .body = SeriesPlot{.x = {"Time in one context", "ns"},
                               .panels = {{.y = {"Lead over the host clock", "ns"}, .series = {lead}}}}};
}

}  // namespace

Jobs ageing_jobs(const ChainCalibration& chain, const Profile& profile) {
    if (profile.ageing_ns == 0) {
        return {};
    }
    const std::int64_t stretches = std::max(fewest_stretches, profile.ageing_ns / longest_stretch_ns);
    const std::int64_t bursts = std::max(fewest_bursts, profile.ageing_ns / stretches / longest_pause_ns);
    Job stretch{.name = "ageing",
                .workload = workload::Chain{.own_clock = true},
                .timing = {.variants = std::vector(kernels_of_a_burst,
                                                   Variant{.size = chain.steps_for(10 * microsecond)}),
                           .shuffled = false,
                           .warmup_blocks = 0,
                           .blocks = static_cast<int>(bursts)},
                .block = "ageing",
                .uncounted = true};
    stretch.timing.variants.front().idle_ns = profile.ageing_ns / (stretches * bursts);
    stretch.timing.variants.back().size = chain.steps_for(200 * microsecond);
    Jobs jobs;
    add_visits(jobs, stretch, static_cast<int>(stretches));
    return jobs;
}

Findings ageing_findings(const Readings& readings) {
    // The first pause comes before the first event.
    constexpr double whole_share = 0.98;
    if (!readings.planned("ageing#1")) {
        return {};
    }
    const std::vector<std::vector<Reading>> processes = visits_by_process(readings, "ageing");
    if (processes.empty()) {
        return {ageing_kind.not_measured(readings.why_missing("ageing#1"))};
    }
    if (!readings.events_trusted()) {
        return {untrusted_event_finding(ageing_kind)};
    }
    const auto& stretches = *std::ranges::max_element(processes, {}, &std::vector<Reading>::size);
    const std::vector<Bracketed> events = bracketed_events(stretches);
    const std::optional<RateBounds> rate = overall_rate(events, readings.audit().ticks.duration_slack_ns());
    if (!rate) {
        return {ageing_kind.not_measured("The long-lived context gave too few events to follow its clock.")};
    }
    const auto followed_ns = static_cast<double>(events.back().host_end_ns - events.front().host_begin_ns);
    double planned_ns = 0;
    for (const Job* job : readings.jobs()) {
        if (case_name(*job) == "ageing") {
            planned_ns += static_cast<double>(job->timing.blocks * job->timing.variants.at(0).idle_ns);
        }
    }
    const bool whole = followed_ns >= whole_share * planned_ns;
    const std::string conclusion = fmt::format(
        "In one context the event clock neither wrapped nor jumped in {}", show_time(followed_ns));
    return {ageing_kind.finding(
        {.verdict = whole ? Grade::trusted : Grade::limited,
         .value = followed_ns,
         .summary =
             fmt::format("{}, and ran between {:+.2f} and {:+.2f} parts per million from the host's rate.",
                         conclusion, 1e6 * (rate->low - 1), 1e6 * (rate->high - 1)),
         .remedy = whole ? ""
                         : fmt::format("The worker ended before the planned {}; run again to the end.",
                                       show_time(planned_ns)),
         .details = {{"events", static_cast<double>(events.size())},
                     {"rate_low", rate->low},
                     {"rate_high", rate->high}},
         .figures = {ageing_figure(stretches, conclusion)}})};
}

}  // namespace tickproof::suites::timers
