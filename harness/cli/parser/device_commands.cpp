// The commands that examine one device, or one run of it.

#include "cli/parser/program.hpp"

namespace tickproof {
namespace {

void add_doctor(Program& program) {
    CLI::App& command = program.add(
        "doctor", "Show this machine's devices, drivers and counters, and how to get what is missing",
        [&] { return doctor_command(program.device, program.output.json); });
    add_device_options(command, program.device);
    command.add_flag("--json", program.output.json, "Print the same as JSON")->group(output_group);
    program.examples[&command] = {{"tickproof doctor", "See what this machine can measure"},
                                  {"tickproof doctor --api cuda --json", "Check CUDA alone, for a script"}};
}

void add_run(Program& program) {
    CLI::App& command = program.add(
        "run", "Test a device's timers and counters, or time your own kernel, and write a report", [&] {
            // With a baseline, the default profile is the baseline's.
            if (!program.baseline.paths.empty() &&
                program.app.get_subcommand("run")->count("--profile") == 0) {
                program.plan.profile.clear();
            }
            return run_command(program.device, program.plan, program.baseline, program.policy,
                               program.output);
        });
    add_device_options(command, program.device);
    add_plan_options(command, program.plan);
    CLI::Option* baseline =
        command
            .add_option("--baseline", program.baseline.paths,
                        "Repeat the measurements of these earlier runs, and compare with them")
            ->type_name("PATH")
            ->group(verdict_group);
    add_upgrade_flag(command, program.baseline.upgrade)->needs(baseline);
    add_rerun_option(command, program.baseline.time_limit_s)->needs(baseline);
    add_policy_options(command, program.policy);
    add_evidence_options(command, program.output);
    command.get_option("--tolerance")->needs(baseline);
    command.get_option("--include-source")->needs(baseline);
    add_output_options(command, program.output);
    program.examples[&command] = {
        {"tickproof run", "Test the first GPU, and write runs/TIMESTAMP/report.html"},
        {"tickproof run --api cuda --suite timers", "Test only the timers, under CUDA"},
        {"tickproof run --skip-suite smt,peaks", "Run all but two suites"},
        {"tickproof run --workload naive.toml --versus tiled.toml",
         "Find out which of your two kernels is faster"},
        {"tickproof run --baseline before --upgrade",
         "After a driver upgrade, compare with a run that was made with --out before"}};
}

void add_report(Program& program) {
    CLI::App& command =
        program.add("report", "Analyse a stored run again, on any machine, and write its report",
                    [&] { return report_command(program.folder, program.policy, program.output); });
    command.add_option("RUN", program.folder, "The folder of a run or a trace")->required();
    add_policy_file_option(command, program.policy);
    add_output_options(command, program.output);
    command.get_option("--out")->description(
        "A new or empty folder for the report. The default is RUN itself");
    program.examples[&command] = {
        {"tickproof report runs/before", "Write the report of a run that was made with --no-report"},
        {"tickproof report runs/before --policy policy.toml --out waived",
         "Apply your waivers, and leave the run's folder as it is"}};
}

void add_export(Program& program) {
    ExportOptions& options = program.exporting;
    CLI::App& command = program.add("export", "Write a run or a comparison in another tool's format",
                                    [&] { return export_command(program.exporting, program.policy); });
    command.add_option("RUN", options.run, "The folder of a run or a comparison")->required();
    command.add_option("--format", options.format, "google-benchmark, csv, junit or prometheus")
        ->type_name("FORMAT")
        ->required()
        ->transform(CLI::IsMember(export_formats, CLI::ignore_case));
    command
        .add_option("--out", options.out,
                    "The file to write, which is replaced in one step. The default is standard output")
        ->type_name("FILE");
    add_policy_file_option(command, program.policy);
    program.examples[&command] = {
        {"tickproof export runs/before --format csv", "Print the findings for a spreadsheet"},
        {"tickproof export runs/before --format junit --out junit.xml", "Write a test report for CI"}};
}

void add_selftest(Program& program) {
    CLI::App& command =
        program.add("selftest", "Inject known faults into your driver's calls, and check that each is caught",
                    [&] { return selftest_command(program.device, program.only, program.output); });
    add_device_options(command, program.device);
    begin_group(command, plan_group);
    command
        .add_option(
            "--only", program.only,
            "Inject only this kind of fault, such as scale, or this one, such as scale/clock. Repeatable")
        ->type_name("FAULT")
        ->delimiter(',');
    add_output_options(command, program.output);
    program.examples[&command] = {
        {"tickproof selftest", "Inject every known fault; nothing on the machine is changed"},
        {"tickproof selftest --only wrap,scale", "Inject only clocks that wrap or run at the wrong rate"}};
}

}  // namespace

void add_device_commands(Program& program) {
    program.heading = "Test a device";
    add_doctor(program);
    add_run(program);
    add_report(program);
    add_export(program);
    add_selftest(program);
}

}  // namespace tickproof
