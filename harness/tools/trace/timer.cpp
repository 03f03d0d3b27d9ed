#include "tools/trace/timer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "judge/events/stamp_audit.hpp"
#include "model/device.hpp"
#include "model/finding.hpp"
#include "model/workloads.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"
#include "stats/summary.hpp"
#include "suite/readings.hpp"

namespace tickproof::trace {
namespace {

ObservedEvent observed(const TraceRecord& record) {
    ObservedEvent event{.host_ns = std::array{record.begin_ns, record.done_ns}};
    // CUPTI interpolates its times onto the host's clock, so only their difference is the card's own.
    if (record.has(TraceRecord::from_cupti)) {
        event.stampless = true;
        event.bare_duration_ns = elapsed(record.stamps[2], record.stamps[3]);
        return event;
    }
    if (!record.has(TraceRecord::early_stamps)) {
        event.promised = {Stamp::start, Stamp::end};
    }
    for (std::size_t stamp = 0; stamp < record.stamps.size(); ++stamp) {
        if (event.promised.contains(all_stamps.at(stamp)) && (record.refused_stamps >> stamp & 1U) == 0) {
            event.stamps.values.at(stamp) = record.stamps.at(stamp);
        }
    }
    return event;
}

// A program's stamps may lie too far apart to show their tick, so only the smallest step is relied on.
Ticks uncalibrated_ticks(const EventStream& events) {
    SeenTicks seen = seen_ticks(events);
    for (SeenTick& stamp : seen) {
        stamp.tick_ns.reset();
    }
    return allowed_ticks({&seen, 1});
}

// The card's timer steps by about a microsecond on all but the newest cards.
Ticks cupti_ticks() {
    constexpr double coarsest_ns = 1024;
    Ticks ticks;
    ticks.ns.fill(coarsest_ns);
    return ticks;
}

constexpr const char* job_with_cupti = "cost/with_cupti";
constexpr const char* job_without_cupti = "cost/without_cupti";
constexpr int launches_of_a_batch = 256;

// What CUPTI's records add to each of many empty launches. One launch at a time would hide most of it: an
// H100's call then grows by 0.3 µs, where a stream of them loses 1.2 µs a launch.
Finding cupti_cost_finding(const Readings& readings) {
    constexpr const char* id = "timers/cupti/cost";
    const auto launch_ns = [](const Reading& process) {
        std::vector<double> batches_ns;
        std::ranges::transform(process.batches(), std::back_inserter(batches_ns), &Batch::host_ns);
        return median(batches_ns) / launches_of_a_batch;
    };
    const std::vector<double> with_ns = readings.per_process(job_with_cupti, launch_ns);
    const std::vector<double> without_ns = readings.per_process(job_without_cupti, launch_ns);
    if (with_ns.empty() || without_ns.empty()) {
        return not_measured(id, readings.why_missing(with_ns.empty() ? job_with_cupti : job_without_cupti),
                            "Set CUDA_HOME or LD_LIBRARY_PATH, so that tickproof finds a CUPTI too.");
    }
    const double cost_ns = std::max(0.0, median(with_ns) - median(without_ns));
    return {.id = id,
            .value = cost_ns,
            .unit = "ns",
            .summary = fmt::format("CUPTI's records add {} to each traced launch, on top of {}.",
                                   show_time(cost_ns), show_time(median(without_ns)))};
}

// The calibration's findings that a trace repeats. The first is a key one.
std::vector<const char*> repeated_ids(bool cupti) {
    return cupti ? std::vector{"timers/cupti/cost", "timers/cupti/bias"}
                 : std::vector{"timers/profiling_cost", "timers/event/bias", "timers/event/tick"};
}

}  // namespace

std::vector<Job> cupti_cost_jobs(const Job& timed_by_cupti) {
    Job without{.name = job_without_cupti,
                .workload = workload::Chain{},
                .timing = {.variants = std::vector(launches_of_a_batch, Variant{.profiling = false}),
                           .mode = Mode::batched,
                           .depth = launches_of_a_batch,
                           .shuffled = false,
                           .warmup_blocks = 1,
                           .blocks = 9},
                .processes = timed_by_cupti.processes,
                .suite = timed_by_cupti.suite,
                .round = timed_by_cupti.round};
    Job with = timed_by_cupti;
    with.name = job_with_cupti;
    with.workload = without.workload;
    with.timing = without.timing;
    with.timing.method = TimingMethod::activity;
    // CUPTI then records every launch. Only one record is fetched, since that costs the next launch a new
    // buffer, which a traced program seldom pays for.
    with.timing.variants.back().profiling = true;
    return {with, without};
}

std::optional<double> event_ns(const TraceRecord& record) {
    constexpr unsigned start_and_end = 0b1100;
    if (!record.has(TraceRecord::stamped) || (record.refused_stamps & start_and_end) != 0) {
        return std::nullopt;
    }
    return static_cast<double>(elapsed(record.stamps[2], record.stamps[3]));
}

void Timer::calibrate(const std::filesystem::path& run_folder) {
    const Run run = load_run(run_folder);
    notice = device_notice(run.manifest.device);
    calibration_manifest = run.manifest;
    Judgement judgement = judge_run(run);
    calibration = std::move(judgement.findings);
    calibration_checks = std::move(judgement.checks);
    const StampAudit audit = audit_stamps(run);
    if (is_cupti()) {
        calibration.push_back(cupti_cost_finding(Readings(run, "timers", audit)));
        calibration_showed_a_fault = !audit.activity_faults.empty();
    } else if (audit.trusted()) {
        ticks = audit.ticks;
    } else {
        calibration_showed_a_fault = !audit.suites.empty();
    }
}

std::vector<Violation> Timer::check(const std::vector<TraceRecord>& commands) {
    EventStream events;
    // Of two threads' commands in one queue, the records cannot say which came first.
    std::map<std::array<std::uint32_t, 2>, int> sequences;
    for (const TraceRecord& record : commands) {
        events.push_back(observed(record));
        if (is_cupti()) {
            // A stream's kernels may overlap, in a graph or by dependent launch, so each stands alone.
            events.back().in_order_queue = static_cast<int>(events.size());
        } else if (record.has(TraceRecord::in_order)) {
            events.back().in_order_queue =
                sequences.try_emplace({record.queue, record.thread}, sequences.size()).first->second;
        }
    }
    checked += std::ssize(events);
    const Ticks allowed = is_cupti() ? cupti_ticks() : ticks ? *ticks : uncalibrated_ticks(events);
    std::vector<Violation> violations = find_stamp_faults({&events, 1}, allowed).violations;
    for (const Violation& violation : violations) {
        faults[violation.fault].add(violation);
    }
    return violations;
}

std::optional<double> Timer::error_ns(TraceKind kind) const {
    if (is_cupti()) {
        const Finding* bias = find_finding(calibration, "timers/cupti/bias");
        return kind == TraceKind::kernel && bias != nullptr && bias->value
                   ? std::optional(std::abs(*bias->value))
                   : std::nullopt;
    }
    const Finding* bias = find_finding(calibration, kind == TraceKind::kernel
                                                        ? "timers/event/bias"
                                                        : fmt::format("timers/event/{}/bias", name_of(kind)));
    if (bias == nullptr || !bias->value || !ticks) {
        return std::nullopt;
    }
    return std::abs(*bias->value) + ticks->of(Stamp::end);
}

Findings Timer::findings() const {
    Findings findings;
    for (const auto& [fault, tally] : faults) {
        findings.push_back(stamp_fault_finding(
            fault, tally, checked,
            "Use host time on this driver; `tickproof run --suite timers` gives evidence for its vendor."));
    }
    if (faults.empty()) {
        findings.push_back(checked > 0
                               ? sound_stamps_finding(checked)
                               : not_measured("stamps", "No command was seen to complete.",
                                              "Have the program wait for the device before it ends."));
    }
    for (Finding& finding : findings) {
        finding.id = "trace/" + finding.id;
        if (finding.fault) {  // by its share, so that traces of any length can be compared
            finding.reports = {{*finding.fault,
                                {FaultSite::finding, finding.id},
                                *finding.value / static_cast<double>(checked),
                                1,
                                1}};
        }
    }
    const std::vector<const char*> ids = repeated_ids(is_cupti());
    for (const char* id : ids) {
        const Finding* measured = find_finding(calibration, id);
        Finding& finding = findings.emplace_back(
            measured != nullptr
                ? *measured
                : not_measured(id, fmt::format("The device was not calibrated: {}.", device.uncalibrated),
                               "Set the program's variables for tickproof too, and let it finish."));
        finding.key = measured != nullptr && id == ids.front();
        finding.headline.clear();
        finding.figures.clear();
    }
    std::ranges::copy_if(calibration, std::back_inserter(findings),
                         [](const Finding& finding) { return finding.fault.has_value(); });
    return findings;
}

}  // namespace tickproof::trace
