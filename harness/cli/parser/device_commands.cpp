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
    CLI::App& command = program.add("run", "Measure a device and judge its timers", [&] {
        return run_command(program.device, program.plan, program.output);
    });
    add_device_options(command, program.device);
    add_plan_options(command, program.plan);
    add_output_options(command, program.output);
}

void add_report(Program& program) {
    CLI::App& command = program.add("report", "Judge a stored run again and draw it",
                                    [&] { return report_command(program.folder, program.output); });
    command.add_option("RUN", program.folder, "The run's folder")->required();
    add_output_options(command, program.output);
}

void add_export(Program& program) {
    ExportOptions& options = program.exporting;
    CLI::App& command = program.add("export", "Write a run or a comparison in another tool's format",
                                    [&] { return export_command(program.exporting); });
    command.add_option("RUN", options.run, "The folder of a run or a comparison")->required();
    command.add_option("--format", options.format, "The format to write")
        ->required()
        ->transform(CLI::IsMember({"google-benchmark", "csv", "junit", "prometheus"}, CLI::ignore_case));
    command.add_option("--out", options.out, "Replace this file in one step; the default is standard output")
        ->type_name("FILE");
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
