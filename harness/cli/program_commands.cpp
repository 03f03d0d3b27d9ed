#include "cli/program_commands.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <random>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "compare/policy.hpp"
#include "counters/counters.hpp"
#include "model/error.hpp"
#include "runs/run_folder.hpp"
#include "system/files.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/time.hpp"
#include "tools/stat/judge.hpp"
#include "tools/stat/plan.hpp"
#include "tools/stat/runs.hpp"
#include "tools/trace/judge.hpp"
#include "tools/trace/recording.hpp"

namespace tickproof {

int stat_command(const StatOptions& options, const OutputOptions& output) {
    if (!options.stray.empty()) {
        throw Error(fmt::format("use \"{}\"", options.stray.front()), "it belongs to no option",
                    "Put -- before the command, and quotes around the line of --versus.");
    }
    CommandRequest request{.command = options.command,
                           .versus = options.versus,
                           .runs = options.runs,
                           .warmups = options.warmups,
                           .prepare = options.prepare};
    for (const std::string& text : options.events) {
        std::ranges::copy(split_events(text), std::back_inserter(request.events));
    }
    Manifest manifest{.version = TICKPROOF_VERSION,
                      .started = utc_text(std::time(nullptr)),
                      .plan = {.seed = options.seed.value_or(std::random_device()())},
                      .machine = describe_machine()};
    std::vector<Spawn> sides = plan_commands(request, manifest);
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
    for (Spawn& side : sides) {
        if (options.hide_output) {
            side.descriptors[STDOUT_FILENO] = side.descriptors[STDERR_FILENO] = nowhere.get();
        } else if (output.json) {
            side.descriptors[STDOUT_FILENO] = STDERR_FILENO;
        }
    }
    const std::filesystem::path folder = claim_folder(output.out);
    catch_interrupts();
    const auto [run, failure] = measure_commands(std::move(manifest), sides, folder);
    if (!failure) {
        return publish(judge_commands(run), folder, output);
    }
    if (run.trials.front().status == Status::ok) {
        publish(judge_commands(run), folder, output);
    }
    print_error(
        failure->what(),
        failure->remedy() + (options.hide_output ? " To see what it printed, leave out --hide-output." : ""));
    return exit_wrong_call;
}

namespace {

int publish_judged(const trace::JudgedTrace& judged, const TraceFolder& trace,
                   const std::filesystem::path& folder, const OutputOptions& output) {
    const std::filesystem::path timeline = folder / "timeline.json";
    const bool written =
        try_to_write(print_error_line, [&] { write_timeline(trace, judged.untrusted_devices, timeline); });
    const int exit_code = publish(judged.judgement, folder, output);
    if (written && !output.json && !output.quiet) {
        fmt::print("Timeline: {}\n", printable(timeline.string()));
    }
    return exit_code;
}

}  // namespace

int report_trace(const TraceFolder& trace, const std::function<std::filesystem::path()>& claim,
                 const OutputOptions& output, const Policy& policy) {
    trace::JudgedTrace judged = trace::judge(trace);
    if (!policy.source.empty()) {
        judged.judgement = under_policy(std::move(judged.judgement), policy);
    }
    return publish_judged(judged, trace, claim(), output);
}

int trace_command(const std::vector<std::string>& command, const std::vector<std::string>& stray,
                  const trace::TraceOptions& options, const OutputOptions& output) {
    if (!stray.empty()) {
        throw Error(fmt::format("use \"{}\"", stray.front()), "it belongs to no option",
                    "Put -- before the command.");
    }
    trace::check_traceable(command);
    Spawn spawn{.arguments = command};
    if (output.json) {
        spawn.descriptors[STDOUT_FILENO] = STDERR_FILENO;
    }
    const std::filesystem::path folder = claim_folder(output.out);
    const TraceFolder trace(folder);
    const Ending ending = trace::record(std::move(spawn), options, trace).ending.value();
    const trace::JudgedTrace judged = trace::judge(trace);
    const int exit_code = publish_judged(judged, trace, folder, output);
    if (!ending.succeeded()) {
        print_error(fmt::format("{} {}", command.front(), ending.describe()),
                    judged.layer_loaded ? "What it did until then is judged." : "");
    }
    if (!judged.cuda_refusal.empty()) {
        print_error("cannot trace CUDA: " + judged.cuda_refusal, trace::refused_cuda_remedy);
    } else if (!judged.layer_loaded) {
        print_error("the tracing layer never loaded, so nothing was recorded", trace::unloaded_layer_remedy);
    }
    return ending.succeeded() && judged.layer_loaded && judged.cuda_refusal.empty() ? exit_code
                                                                                    : exit_wrong_call;
}

}  // namespace tickproof
