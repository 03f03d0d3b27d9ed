// The commands that examine the user's own programs and files.

#include "cli/parser/program.hpp"
#include "cli/program_commands.hpp"

namespace tickproof {
namespace {

void add_stat_options(CLI::App& command, StatOptions& options) {
    command.add_option("-e,--event", options.events, "Count these events; repeatable")
        ->type_name("EVENT,...")
        ->allow_extra_args(false);
    command.add_option("-r,--repeat", options.runs, "How many runs to count; the default is 10")
        ->type_name("N");
    command
        .add_option("-w,--warmup", options.warmups, "How many runs of each command to leave uncounted first")
        ->type_name("N");
    command
        .add_option("-p,--prepare", options.prepare,
                    "A shell command line to run, uncounted, before every run")
        ->type_name("'COMMAND'");
    command.add_flag("--hide-output", options.hide_output, "Discard what the commands print");
    command.add_option("--versus", options.versus, "A shell command line to interleave and compare")
        ->type_name("'COMMAND'");
    command.add_option("--seed", options.seed, "Fixes the order of the runs")->type_name("N");
    command.add_option("COMMAND", options.stray, "After --: the program and its arguments");
}

void add_stat(Program& program) {
    CLI::App& command = program.add("stat", "Count events in your own program, and say why they vary",
                                    [&] { return stat_command(program.stat, program.output); });
    add_stat_options(command, program.stat);
    add_output_options(command, program.output);
}

void add_trace(Program& program) {
    CLI::App& command = program.add(
        "trace", "Say where the time of your own OpenCL or CUDA program went",
        [&] { return trace_command(program.traced, program.stray, program.tracing, program.output); });
    constexpr int most_repeats = 10'000;
    command
        .add_option("-r,--repeat", program.tracing.repeats,
                    "How many times to run it; `compare` wants 5 or more")
        ->type_name("N")
        ->check(CLI::Range(1, most_repeats).description(""));
    add_api_option(command, program.tracing.api);
    command.get_option("--api")->description("Trace only this API; the default is both");
    command.add_option("COMMAND", program.stray, "After --: the program and its arguments");
    add_output_options(command, program.output);
}

void add_audit(Program& program) {
    CLI::App& command = program.add("audit", "Judge a file of timings, stamps or another tool's results",
                                    [&] { return audit_command(program.audited, program.output); });
    command.add_option("FILE", program.audited.files, "Each file is one process")->required();
    command
        .add_option("--column", program.audited.columns,
                    "Which column of a table is the time, name, unit, status, queued, submit, start, end, "
                    "complete or floor; repeatable")
        ->type_name("ROLE=NAME")
        ->allow_extra_args(false);
    add_output_options(command, program.output);
}

}  // namespace

void add_own_work_commands(Program& program) {
    add_stat(program);
    add_trace(program);
    add_audit(program);
}

}  // namespace tickproof
