#include "tools/trace/timer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/events/stamp_audit.hpp"
#include "model/device.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"

namespace tickproof::trace {
namespace {

// Without a calibration, the smallest step seen bounds the tick; and no timer in use is coarser than this.
Ticks bound_ticks(const std::vector<TraceRecord>& commands) {
    constexpr std::int64_t coarsest_tick_ns = 20 * millisecond;
    Ticks ticks;
    ticks.ns.fill(coarsest_tick_ns);
    for (std::size_t stamp = 0; stamp < commands.front().stamps.size(); ++stamp) {
        for (std::size_t at = 1; at < commands.size(); ++at) {
            const std::int64_t step =
                elapsed(commands[at - 1].stamps.at(stamp), commands[at].stamps.at(stamp));
            if (step > 0) {
                ticks.ns.at(stamp) = std::min(ticks.ns.at(stamp), static_cast<double>(step) + 1);
            }
        }
    }
    return ticks;
}

ObservedEvent observed(const TraceRecord& record) {
    constexpr auto start = static_cast<std::size_t>(Stamp::start);
    ObservedEvent event{.host_ns = std::array{record.begin_ns, record.done_ns}};
    for (std::size_t stamp = 0; stamp < record.stamps.size(); ++stamp) {
        // START stands in for the stamps that were not asked for, and breaks no rule there.
        const std::size_t source = record.has(TraceRecord::early_stamps) ? stamp : std::max(stamp, start);
        if ((record.refused_stamps >> source & 1U) == 0) {
            event.stamps.values.at(stamp) = record.stamps.at(source);
        }
    }
    return event;
}

}  // namespace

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
    calibration = judge_run(run).findings;
    if (const StampAudit audit = audit_stamps(run); audit.trusted()) {
        ticks = audit.ticks;
    }
}

std::vector<Violation> Timer::check(const std::vector<TraceRecord>& commands) {
    EventStream events;
    // Of two threads' commands in one queue, the records cannot say which came first.
    std::map<std::array<std::uint32_t, 2>, int> sequences;
    for (const TraceRecord& record : commands) {
        events.push_back(observed(record));
        if (record.has(TraceRecord::in_order)) {
            events.back().in_order_queue =
                sequences.try_emplace({record.queue, record.thread}, sequences.size()).first->second;
        }
    }
    checked += std::ssize(events);
    std::vector<Violation> violations =
        find_stamp_faults({&events, 1}, ticks ? *ticks : bound_ticks(commands)).violations;
    for (const Violation& violation : violations) {
        if (FaultTally& tally = faults[violation.fault]; tally.events++ == 0) {
            tally.example = violation.evidence;
        }
    }
    return violations;
}

bool Timer::untrusted() const {
    return !faults.empty() || std::ranges::any_of(calibration, [](const Finding& finding) {
        return finding.id.starts_with("timers/stamps/");
    });
}

std::optional<double> Timer::error_ns(TraceKind kind) const {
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
        findings.push_back(
            {.id = fmt::format("trace/stamps/{}", name_of(fault)),
             .verdict = Grade::untrusted,
             .fault = fault,
             .value = static_cast<double>(tally.events),
             .unit = "events",
             .summary = fmt::format("The program's event timings are untrusted: {} in {} of {}; {}.",
                                    describe_fault(fault), show_count(tally.events, "event"),
                                    show_count(checked, "event"), tally.example),
             .remedy = "Use host time on this driver; `tickproof run --suite timers` gives evidence for its "
                       "vendor."});
    }
    if (faults.empty()) {
        findings.push_back(checked == 0
                               ? not_measured("trace/stamps", "No command was seen to complete.",
                                              "Have the program call clFinish before it ends.")
                               : Finding{.id = "trace/stamps",
                                         .value = static_cast<double>(checked),
                                         .unit = "events",
                                         .summary = fmt::format("No timer fault in the program's {}.",
                                                                show_count(checked, "event"))});
    }
    for (const char* id : {"timers/profiling_cost", "timers/event/bias", "timers/event/tick"}) {
        const Finding* measured = find_finding(calibration, id);
        Finding& finding = findings.emplace_back(
            measured != nullptr
                ? *measured
                : not_measured(id, fmt::format("The device was not calibrated: {}.", device.uncalibrated),
                               "Set the program's OpenCL variables for tickproof too, and let it finish."));
        finding.key = measured != nullptr && finding.id == "timers/profiling_cost";
        finding.headline.clear();
        finding.figures.clear();
    }
    std::ranges::copy_if(calibration, std::back_inserter(findings),
                         [](const Finding& finding) { return finding.fault.has_value(); });
    return findings;
}

}  // namespace tickproof::trace
