#include "tools/trace/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/units.hpp"
#include "runs/judge/judge_run.hpp"
#include "tools/trace/habits.hpp"
#include "tools/trace/operations.hpp"

namespace tickproof::trace {
namespace {

struct Census {
    std::int64_t processes = 0;
    std::int64_t calls = 0;
    std::int64_t commands = 0;
    std::int64_t failed = 0;
    std::int64_t unread = 0;
    bool cut_short = false;

    void add(const TraceRecord& record) {
        if (record.kind == TraceKind::process) {
            ++processes;
            cut_short = cut_short || record.has(TraceRecord::cut_short);
        } else if (record.kind != TraceKind::release_kernel) {
            ++calls;
        }
        if (record.is_command()) {
            ++commands;
            failed += record.status < 0 ? 1 : 0;
            unread += record.status >= 0 && !record.has(TraceRecord::stamped) ? 1 : 0;
        }
    }
};

Timers calibrated_timers(const TraceFolder& folder, const TraceManifest& manifest) {
    Timers timers;
    for (std::size_t index = 0; index < manifest.devices.size(); ++index) {
        const TracedDevice& device = manifest.devices[index];
        Timer& timer = timers[device.text()] = {.device = device};
        if (device.uncalibrated.empty()) {
            timer.calibrate(folder.calibration(index));
        }
    }
    return timers;
}

Finding ending_finding(const TraceManifest& manifest) {
    if (!manifest.ending) {
        return not_measured("trace/exit", "tickproof was stopped before the program ended.");
    }
    const Ending& ending = *manifest.ending;
    Finding finding{.id = "trace/exit",
                    .verdict = ending.succeeded() ? Grade::trusted : Grade::limited,
                    .summary = fmt::format("The program {} after {}.", ending.describe(),
                                           show_time(manifest.duration_s * second)),
                    .key = !ending.succeeded()};
    if (ending.signal != 0) {
        finding.details["signal"] = static_cast<double>(ending.signal);
    } else {
        finding.value = ending.status;
    }
    return finding;
}

Doubts doubts_about(const TraceManifest& manifest, const Census& census) {
    Doubts doubts;
    if (!manifest.ending) {
        doubts.push_back({DoubtKind::incomplete, "the trace"});
    } else if (!manifest.ending->succeeded()) {
        doubts.push_back({DoubtKind::program_ended_badly, manifest.ending->describe()});
    }
    if (census.processes == 0) {
        doubts.push_back({DoubtKind::layer_not_loaded});
    } else if (census.commands == census.failed + census.unread) {
        doubts.push_back({DoubtKind::no_command_completed});
    }
    if (census.cut_short) {
        doubts.push_back({DoubtKind::records_cut_short});
    }
    return doubts;
}

std::vector<std::string> notices_about(const Timers& timers, const Census& census) {
    std::vector<std::string> notices;
    for (const auto& [text, timer] : timers) {
        notices.push_back(
            timer.device.uncalibrated.empty()
                ? timer.notice
                : fmt::format("The timer's bias and the cost of profiling on {} are unknown: {}.",
                              timer.device.name, timer.device.uncalibrated));
    }
    if (census.failed > 0) {
        notices.push_back(
            fmt::format("The driver reported {} as failed.", show_count(census.failed, "command")));
    }
    if (census.unread > 0) {
        notices.push_back(
            fmt::format("The stamps of {} were never read, as happens when a process ends abruptly.",
                        show_count(census.unread, "command")));
    }
    if (census.calls > most_timeline_calls) {
        notices.push_back(fmt::format("The timeline stops after {}; all were judged.",
                                      show_count(most_timeline_calls, "call")));
    }
    std::erase(notices, "");
    return notices;
}

Facts facts_about(const TraceManifest& manifest, const Timers& timers, const Census& census) {
    Facts facts{{"Command", manifest.command},
                {"Started", manifest.started},
                {"Recorded", fmt::format("{} from {}", show_count(census.commands, "command"),
                                         show_count(census.processes, "process", "processes"))},
                {"Timeline", "timeline.json, beside this page; open it in Perfetto"},
                {"tickproof", manifest.version}};
    for (const auto& [text, timer] : timers) {
        facts.emplace_back("Device " + timer.device.place,
                           fmt::format("{} ({})", timer.device.name, timer.device.platform));
    }
    return facts;
}

}  // namespace

JudgedTrace judge(const TraceFolder& folder) {
    const TraceManifest manifest = folder.manifest();
    Timers timers = calibrated_timers(folder, manifest);
    Census census;
    Operations operations(timers);
    folder.visit([&](const TracedProcess& process, const TraceRecord& record) {
        census.add(record);
        operations.add(process, record);
    });
    operations.end_first_pass();
    Habits habits(timers);
    folder.visit([&](const TracedProcess& process, const TraceRecord& record) {
        operations.count_stalls(process, record);
        habits.add(process, record);
    });

    JudgedTrace judged{{.title = manifest.command,
                        .notices = notices_about(timers, census),
                        .complete = manifest.ending && !census.cut_short,
                        .doubts = doubts_about(manifest, census),
                        .facts = {{"Trace", facts_about(manifest, timers, census)},
                                  {"Machine", Facts(manifest.machine.begin(), manifest.machine.end())}}},
                       census.processes > 0};
    Judgement& judgement = judged.judgement;
    Findings& findings = judgement.findings;
    if (census.calls > 0) {
        findings = habits.findings();
        judgement.sections.emplace_back("habits", "Does the program do work that it need not?");
    }
    judgement.sections.emplace_back("trace", "Can the times of its kernels and transfers be trusted?");
    for (const auto& [text, timer] : timers) {
        for (Finding& finding : timer.findings()) {
            finding.subject = timers.size() > 1 ? device_subject(timer.device) : "";
            findings.push_back(std::move(finding));
        }
        if (timer.untrusted()) {
            judged.untrusted_devices.insert(text);
        }
    }
    if (!timers.empty()) {
        judgement.sections.emplace_back("timers",
                                        "How good is the device's timer, and what does profiling cost?");
    }
    append(findings, operation_findings(operations.all(), timers.size() > 1));
    findings.push_back(ending_finding(manifest));
    if (!judged.layer_loaded) {
        findings.push_back(
            not_measured("trace/stamps", "The tracing layer never loaded.", unloaded_layer_remedy));
    }
    conclude(judgement);
    return judged;
}

}  // namespace tickproof::trace
