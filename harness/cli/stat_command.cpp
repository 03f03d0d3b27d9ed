#include <fmt/format.h>
#include <unistd.h>

#include <random>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "instruments/counters.hpp"
#include "model/error.hpp"
#include "runner/command_plan.hpp"
#include "runner/command_runs.hpp"
#include "store/run_folder.hpp"
#include "suite/judge.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"
#include "system/utc.hpp"

namespace tickproof {

int stat_command(const StatOptions& options, const OutputOptions& output) {
    if (!options.stray.empty()) {
        throw Error(fmt::format("use \"{}\"", options.stray.front()), "it belongs to no option",
                    "Put -- before the command, and quotes around the line of --versus.");
    }
    CommandRequest request{.command = options.command, .versus = options.versus, .runs = options.runs};
    for (const std::string& text : options.events) {
        std::ranges::copy(split_events(text), std::back_inserter(request.events));
    }
    Manifest manifest{.version = TICKPROOF_VERSION,
                      .started = utc_text(std::time(nullptr)),
                      .plan = {.seed = options.seed.value_or(std::random_device()())},
                      .machine = describe_machine()};
    std::vector<Spawn> sides = plan_commands(request, manifest);
    if (output.json) {
        for (Spawn& side : sides) {
            side.descriptors[STDOUT_FILENO] = STDERR_FILENO;
        }
    }
    const std::filesystem::path folder = claim_folder(output.out);
    catch_interrupts();
    const auto [run, failure] = measure_commands(std::move(manifest), sides, folder);
    if (!failure) {
        return publish(judge_run(run), folder, output);
    }
    if (run.trials.front().status == Status::ok) {
        publish(judge_run(run), folder, output);
    }
    print_error(failure->what(), failure->remedy());
    return exit_wrong_call;
}

}  // namespace tickproof
