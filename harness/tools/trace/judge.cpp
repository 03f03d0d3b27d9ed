#include "tools/trace/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/units.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/judge/run_facts.hpp"
#include "runs/judge/section_answers.hpp"
#include "system/libraries.hpp"
#include "tools/trace/failed_calls.hpp"
#include "tools/trace/habits.hpp"
#include "tools/trace/operations.hpp"
#include "tools/trace/wall_time.hpp"

namespace tickproof::trace {
namespace {

struct Census {
    std::int64_t processes = 0;
    std::int64_t calls = 0;
    std::int64_t commands = 0;
    std::int64_t failed = 0;
    std::int64_t unread = 0;
    bool opencl_work = false;  // a command, or a call that failed
    bool cuda_work = false;
    std::int64_t unreported = 0;  // CUDA calls that should have given a command
    std::int64_t dropped = 0;
    bool cut_short = false;
    bool unflushed = false;  // of the present process
    std::string cuda_refusal;

    void add(const TracedProcess& process, const TraceRecord& record) {
        constexpr std::uint64_t most_dropped = 1ULL << 32U;  // in one record, so that no sum overflows
        calls += record.is_call() || record.is_command() ? 1 : 0;
        if (record.is_command() || record.kind == TraceKind::failed_call) {
            (record.has(TraceRecord::from_cupti) ? cuda_work : opencl_work) = true;
        }
        if (record.kind == TraceKind::process) {
            ++processes;
            cut_short = cut_short || record.has(TraceRecord::cut_short);
            unflushed = record.has(TraceRecord::unflushed);
        } else if (record.kind == TraceKind::untraced) {
            cuda_refusal = process.text(record.subject);
        } else if (record.kind == TraceKind::dropped) {
            dropped += static_cast<std::int64_t>(std::min(record.size, most_dropped));
        } else if (record.kind == TraceKind::enqueue && !record.has(TraceRecord::captured)) {
            // An empty copy or graph runs nothing, but a launch always does.
            unreported += unflushed || record.call == TraceKind::kernel ? 1 : 0;
        } else if (record.is_command()) {
            add_command(record);
        }
    }

    void add_command(const TraceRecord& record) {
        ++commands;
        failed += record.status < 0 ? 1 : 0;
        unread += record.status >= 0 && !record.has(TraceRecord::stamped) ? 1 : 0;
    }

    // Libraries start CUDA only to list its devices, which must not spoil the trace of an OpenCL program.
    bool refused() const { return !cuda_refusal.empty() && !opencl_work; }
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
    Finding finding{
        .id = "trace/exit",
        .verdict = ending.succeeded() ? Grade::trusted : Grade::limited,
        .summary = fmt::format("The program {} after {}{}.", ending.describe(),
                               show_time(manifest.duration_s * second),
                               manifest.runs() > 1 ? " in " + show_count(manifest.runs(), "repeat") : ""),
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
    } else if (manifest.has_every_call() && manifest.repeats.size() < manifest.planned_repeats) {
        doubts.push_back({DoubtKind::stopped_early, show_count(manifest.runs(), "repeat")});
    }
    if (census.refused()) {
        doubts.push_back({DoubtKind::verbatim, "CUDA could not be traced: " + census.cuda_refusal});
    } else if (census.processes == 0) {
        doubts.push_back({DoubtKind::layer_not_loaded});
    } else if (census.commands == census.failed + census.unread) {
        doubts.push_back({DoubtKind::no_command_completed});
    }
    if (census.cut_short) {
        doubts.push_back({DoubtKind::records_cut_short});
    }
    if (census.dropped > 0) {
        doubts.push_back({DoubtKind::records_lost, "CUPTI dropped " + show_count(census.dropped, "record")});
    } else if (census.unreported > 0) {
        doubts.push_back(
            {DoubtKind::records_lost,
             fmt::format("CUPTI reported nothing for {}, as happens when a process ends abruptly or "
                         "runs a profiler of its own",
                         show_count(census.unreported, "call"))});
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
    if (!census.cuda_refusal.empty() && !census.refused()) {
        notices.push_back(
            fmt::format("Any work that the program did through CUDA is missing: {}.", census.cuda_refusal));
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
                {"Recorded", fmt::format("{} from {} in {}", show_count(census.commands, "command"),
                                         show_count(census.processes, "process", "processes"),
                                         show_count(manifest.runs(), "repeat"))},
                {"Timeline", "timeline.json, beside this page; open it in Perfetto"},
                {"tickproof", manifest.version}};
    for (const auto& [text, timer] : timers) {
        facts.emplace_back("Device " + timer.device.place,
                           fmt::format("{} ({})", timer.device.name, timer.device.platform));
    }
    return facts;
}

// The first device stands for the driver. Only its calibration has hashed that.
Manifest as_run(const TraceManifest& trace, const Timers& timers, const Census& census) {
    Manifest run{.version = trace.version,
                 .started = trace.started,
                 .duration_s = trace.duration_s,
                 .complete = true,
                 .plan = {.profile = "", .suites = {"trace"}},
                 .machine = trace.machine};
    run.machine["traced_command"] = trace.command;
    if (timers.empty()) {
        run.device.api = census.cuda_work ? cuda_api : opencl_api;
        return run;
    }
    const Timer& timer = timers.begin()->second;
    if (const std::optional<Manifest>& calibration = timer.calibration_manifest) {
        run.device = calibration->device;
        run.loader = calibration->loader;
        run.libraries = calibration->libraries;
    } else {
        run.device = {.kind = timer.device.kind, .name = timer.device.name, .api = timer.device.api};
        run.device.driver_version =
            timer.is_cupti() ? library_release(timer.device.driver) : timer.device.driver;
    }
    return run;
}

void add_timer_findings(JudgedTrace& judged, const Timers& timers) {
    Judgement& judgement = judged.judgement;
    for (const auto& [text, timer] : timers) {
        for (Finding& finding : timer.findings()) {
            finding.subject = timers.size() > 1 ? device_subject(timer.device) : "";
            judgement.findings.push_back(std::move(finding));
        }
        std::ranges::copy(timer.calibration_checks, std::back_inserter(judgement.checks));
        if (timer.untrusted()) {
            judged.untrusted_devices.insert(text);
        }
    }
    if (!timers.empty()) {
        judgement.sections.emplace_back("timers",
                                        "How good is the device's timer, and what does profiling cost?");
    }
}

}  // namespace

JudgedTrace judge(const TraceFolder& folder) {
    const TraceManifest manifest = folder.manifest();
    Timers timers = calibrated_timers(folder, manifest);
    Census census;
    if (!manifest.other_injection.empty()) {
        census.cuda_refusal =
            "another profiler holds CUPTI, through CUDA_INJECTION64_PATH=" + manifest.other_injection;
    }
    Operations operations(timers);
    FailedCalls failures;
    folder.visit([&](const TracedProcess& process, const TraceRecord& record) {
        census.add(process, record);
        operations.add(process, record);
        failures.add_failure(process, record);
    });
    operations.end_first_pass();
    Habits habits(timers);
    WallTime wall(manifest,
                  std::ranges::none_of(timers, [](const auto& entry) { return entry.second.untrusted(); }));
    folder.visit([&](const TracedProcess& process, const TraceRecord& record) {
        operations.count_stalls(process, record);
        failures.add_success(process, record);
        habits.add(process, record);
        wall.add(record);
    });

    JudgedTrace judged{
        .judgement = {.title = manifest.command,
                      .notices = notices_about(timers, census),
                      .complete = manifest.ending && !census.cut_short,
                      .doubts = doubts_about(manifest, census),
                      .facts = {{"Trace", facts_about(manifest, timers, census)},
                                {"Machine", Facts(manifest.machine.begin(), manifest.machine.end())}}},
        .layer_loaded = census.processes > 0,
        .cuda_refusal = census.refused() ? census.cuda_refusal : "",
        .manifest = as_run(manifest, timers, census)};
    Judgement& judgement = judged.judgement;
    Findings& findings = judgement.findings;
    judgement.possible_ids = {"trace/failed/*"};
    if (census.calls > 0 && !census.refused()) {
        findings = failures.findings(manifest, census.calls);
        report_wall_time(std::move(wall).split(), manifest, judgement);
        Findings wastes = habits.findings(
            manifest.runs(), manifest.duration_s * second / static_cast<double>(manifest.runs()));
        if (std::ranges::count(wastes, Grade::limited, &Finding::verdict) == 0) {
            judgement.answers.push_back({"habits", "No wasteful habit was seen."});
        }
        append(findings, std::move(wastes));
        judgement.sections.emplace_back("habits", "Does the program do work that it need not?");
    }
    judgement.sections.emplace_back(
        "trace", "Did its calls work, and can the times of its kernels and transfers be trusted?");
    add_timer_findings(judged, timers);
    append(findings, operation_findings(operations.all(), timers.size() > 1));
    findings.push_back(ending_finding(manifest));
    if (census.refused()) {
        findings.push_back(
            not_measured("trace/stamps", as_sentence(census.cuda_refusal), refused_cuda_remedy));
    } else if (!judged.layer_loaded) {
        findings.push_back(
            not_measured("trace/stamps", "The tracing layer never loaded.", unloaded_layer_remedy));
    }
    judgement.about = about_run(judged.manifest);
    answer_sections(judgement);
    conclude(judgement);
    return judged;
}

}  // namespace tickproof::trace
