// The commands that examine one device, or one run of it.

#include "cli/parser/program.hpp"

namespace tickproof {
namespace {

void add_doctor(Program& program) {
    CLI::App& command =
        program.add("doctor", "Show devices, drivers, clocks and counters, with a remedy for each gap",
                    [&] { return doctor_command(program.device, program.output.json); });
    add_device_options(command, program.device);
    command.add_flag("--json", program.output.json, "Print the same as JSON");
}

void add_list(Program& program) {
    program.add("list", "List the suites, workloads and counters", list_command);
}

void add_run(Program& program) {
    CLI::App& command = program.add("run", "Measure a device and judge it, alone or against a baseline", [&] {
        // With a baseline, the default profile is the baseline's.
        if (!program.baseline.paths.empty() && program.app.get_subcommand("run")->count("--profile") == 0) {
            program.plan.profile.clear();
        }
        return run_command(program.device, program.plan, program.baseline, program.policy, program.output);
    });
    add_device_options(command, program.device);
    add_plan_options(command, program.plan);
    CLI::Option* baseline = command
                                .add_option("--baseline", program.baseline.paths,
                                            "Measure as these runs did, and compare with them")
                                ->type_name("PATH");
    add_upgrade_flag(command, program.baseline.upgrade)->needs(baseline);
    add_rerun_option(command, program.baseline.time_limit_s)->needs(baseline);
    add_policy_options(command, program.policy);
    add_evidence_options(command, program.output);
    command.get_option("--tolerance")->needs(baseline);
    command.get_option("--include-source")->needs(baseline);
    add_output_options(command, program.output);
}

void add_report(Program& program) {
    CLI::App& command = program.add("report", "Judge a stored run again and draw it", [&] {
        return report_command(program.folder, program.policy, program.output);
    });
    command.add_option("RUN", program.folder, "The run's folder")->required();
    add_policy_file_option(command, program.policy);
    add_output_options(command, program.output);
}

void add_export(Program& program) {
    ExportOptions& options = program.exporting;
    CLI::App& command = program.add("export", "Write a run or a comparison in another tool's format",
                                    [&] { return export_command(program.exporting, program.policy); });
    command.add_option("RUN", options.run, "The folder of a run or a comparison")->required();
    command.add_option("--format", options.format, "The format to write")
        ->required()
        ->transform(CLI::IsMember({"google-benchmark", "csv", "junit", "prometheus"}, CLI::ignore_case));
    command.add_option("--out", options.out, "Replace this file in one step; the default is standard output")
        ->type_name("FILE");
    add_policy_file_option(command, program.policy);
}

void add_selftest(Program& program) {
    CLI::App& command = program.add("selftest", "Plant each known fault and show that it is caught", [&] {
        return selftest_command(program.device, program.only, program.output);
    });
    add_device_options(command, program.device);
    command.add_option("--only", program.only, "Plant only this kind, or this row of the table; repeatable")
        ->type_name("KIND")
        ->delimiter(',');
    add_output_options(command, program.output);
}

}  // namespace

void add_device_commands(Program& program) {
    add_doctor(program);
    add_list(program);
    add_run(program);
    add_report(program);
    add_export(program);
    add_selftest(program);
}

}  // namespace tickproof
