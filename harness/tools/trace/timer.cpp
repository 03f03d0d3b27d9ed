#include "tools/trace/timer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "judge/events/stamp_audit.hpp"
#include "model/device.hpp"
#include "model/finding.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"

namespace tickproof::trace {
namespace {

ObservedEvent observed(const TraceRecord& record) {
    ObservedEvent event{.host_ns = std::array{record.begin_ns, record.done_ns}};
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
        if (record.has(TraceRecord::in_order)) {
            events.back().in_order_queue =
                sequences.try_emplace({record.queue, record.thread}, sequences.size()).first->second;
        }
    }
    checked += std::ssize(events);
    std::vector<Violation> violations =
        find_stamp_faults({&events, 1}, ticks ? *ticks : uncalibrated_ticks(events)).violations;
    for (const Violation& violation : violations) {
        faults[violation.fault].add(violation);
    }
    return violations;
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
        findings.push_back(stamp_fault_finding(
            fault, tally, checked,
            "Use host time on this driver; `tickproof run --suite timers` gives evidence for its vendor."));
    }
    if (faults.empty()) {
        findings.push_back(checked > 0 ? sound_stamps_finding(checked)
                                       : not_measured("stamps", "No command was seen to complete.",
                                                      "Have the program call clFinish before it ends."));
    }
    for (Finding& finding : findings) {
        finding.id = "trace/" + finding.id;
    }
    for (const auto& [id, key] :
         {std::pair("timers/profiling_cost", true), std::pair("timers/event/bias", false),
          std::pair("timers/event/tick", false)}) {
        const Finding* measured = find_finding(calibration, id);
        Finding& finding = findings.emplace_back(
            measured != nullptr
                ? *measured
                : not_measured(id, fmt::format("The device was not calibrated: {}.", device.uncalibrated),
                               "Set the program's OpenCL variables for tickproof too, and let it finish."));
        finding.key = measured != nullptr && key;
        finding.headline.clear();
        finding.figures.clear();
    }
    std::ranges::copy_if(calibration, std::back_inserter(findings),
                         [](const Finding& finding) { return finding.fault.has_value(); });
    return findings;
}

}  // namespace tickproof::trace
