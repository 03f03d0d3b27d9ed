#include <CLI/CLI.hpp>

#include <algorithm>
#include <functional>
#include <map>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cli/trace_command.hpp"
#include "model/error.hpp"
#include "runner/worker.hpp"
#include "runner/worker_process.hpp"

namespace tickproof {
namespace {

void add_device_options(CLI::App& command, DeviceOptions& options) {
    command.add_option(
        "--device", options.device,
        "Part of a device's name, platform, PCI address or UUID; or gpu, cpu or PLATFORM:DEVICE. "
        "The default is the first GPU");
    command.add_option("--icd", options.icd, "Use only this driver: an .icd file or a library")
        ->type_name("FILE");
}

void add_plan_options(CLI::App& command, PlanOptions& options) {
    command.add_option("--profile", options.profile, "quick (the default), nightly or soak")
        ->type_name("NAME");
    command.add_option("--suite", options.suites, "Run only this suite; repeatable")
        ->type_name("NAME")
        ->delimiter(',');
    command
        .add_option("--workload", options.workload, "Time your own kernel, as this TOML file describes it")
        ->type_name("FILE");
    command.add_option("-e,--event", options.events, "Also count these events; repeatable")
        ->type_name("EVENT,...")
        ->allow_extra_args(false);
    command.add_option("--deadline", options.deadline_s, "How long a worker may make no progress")
        ->type_name("SECONDS");
    command.add_option("--seed", options.seed, "Fixes the order of trials and the inputs")->type_name("N");
}

void add_output_options(CLI::App& command, OutputOptions& options) {
    command.add_option("--out", options.out, "A new or empty folder for the results")->type_name("DIR");
    command.add_flag("--no-report", options.no_report, "Skip the HTML and the PNG figures");
    command.add_flag("--json", options.json, "Print the findings document, and nothing else");
}

void add_policy_options(CLI::App& command, PolicyOptions& options) {
    command
        .add_option("--tolerance", options.tolerance_percent,
                    "The smallest change that counts; the default is 3")
        ->type_name("PERCENT");
    command.add_option("--policy", options.file, "A TOML file of tolerances and waivers")->type_name("FILE");
}

void add_stat_options(CLI::App& command, StatOptions& options) {
    command.add_option("-e,--event", options.events, "Count these events; repeatable")
        ->type_name("EVENT,...")
        ->allow_extra_args(false);
    command.add_option("-r,--repeat", options.runs, "How many runs to count; the default is 10")
        ->type_name("N");
    command.add_option("--versus", options.versus, "A shell command line to interleave and compare")
        ->type_name("'COMMAND'");
    command.add_option("--seed", options.seed, "Fixes the order of the runs")->type_name("N");
    command.add_option("COMMAND", options.stray, "After --: the program and its arguments");
}

// The words after "--" are kept from the parser, which would read "[a,b]" as a list. Shortens argc.
std::vector<std::string> take_user_command(int& argc, char** argv) {
    char** const end = argv + argc;
    char** const mark = std::find(argv, end, std::string_view("--"));
    if (mark == end) {
        return {};
    }
    argc = static_cast<int>(mark - argv);
    return {mark + 1, end};
}

// The parser, with the options that it fills and what each command then does.
struct Program {
    CLI::App app{"Tests timers and counters, and says where their readings can be trusted.", "tickproof"};
    std::map<const CLI::App*, std::function<int()>> actions;
    DeviceOptions device;
    ExportOptions exporting;
    PlanOptions plan;
    OutputOptions output;
    PolicyOptions policy;
    AuditOptions audited;
    CompareOptions sides;
    UpkeepOptions upkeep;
    ApproveOptions approval;
    double older_than_days = 0;
    DriverPair drivers;
    NightlyOptions nightly;
    FleetOptions fleet;
    StatOptions stat;
    std::vector<std::string> traced;
    std::vector<std::string> stray;
    std::string folder;
    std::vector<std::string> only;

    CLI::App& add(const char* name, const char* description, std::function<int()> action) {
        CLI::App* command = app.add_subcommand(name, description);
        actions[command] = std::move(action);
        return *command;
    }
};

void add_upkeep_options(CLI::App& command, UpkeepOptions& options) {
    command.add_option("--store", options.store, "The store that nightly writes to")->type_name("DIR");
    command
        .add_option("--config", options.config, "A TOML file that names the store and the machines expected")
        ->type_name("FILE");
    command.add_flag("--no-report", options.no_report, "Do not draw the fleet page again");
}

void add_approve(Program& program) {
    ApproveOptions& options = program.approval;
    CLI::App& command = program.add("approve", "Make runs a device's baseline, accepting their faults",
                                    [&] { return approve_command(program.upkeep, program.approval); });
    add_upkeep_options(command, program.upkeep);
    CLI::Option* runs =
        command.add_option("RUN", options.runs, "Nights of the store, or runs from outside it");
    CLI::Option* latest =
        command.add_flag("--latest", options.latest, "Take each device's latest whole night")->excludes(runs);
    command.add_option("--retire", options.retire, "Stop expecting what was removed on purpose; repeatable")
        ->type_name("HOST[/DEVICE]")
        ->excludes(runs, latest);
}

void add_prune(Program& program) {
    CLI::App& command = program.add("prune", "Remove old raw readings; summaries and baselines stay",
                                    [&] { return prune_command(program.upkeep, program.older_than_days); });
    add_upkeep_options(command, program.upkeep);
    command.add_option("--older-than", program.older_than_days, "Only from nights at least this old")
        ->type_name("DAYS")
        ->required()
        ->check(CLI::Number);
}

void add_doctor(Program& program) {
    CLI::App& command =
        program.add("doctor", "Show devices, drivers, clocks and counters, with a remedy for each gap",
                    [&] { return doctor_command(program.device, program.output.json); });
    add_device_options(command, program.device);
    command.add_flag("--json", program.output.json, "Print the same as JSON");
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

void add_compare(Program& program) {
    CLI::App& command = program.add("compare", "Say whether anything changed between stored runs", [&] {
        return compare_command(program.sides, program.policy, program.output);
    });
    command.add_option("--baseline", program.sides.baseline, "The runs from before, or folders of them")
        ->type_name("PATH")
        ->required();
    command.add_option("--candidate", program.sides.candidate, "The runs from after, or folders of them")
        ->type_name("PATH")
        ->required();
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
}

void add_ab(Program& program) {
    CLI::App& command = program.add("ab", "Alternate two drivers on one device, and compare them", [&] {
        return ab_command(program.drivers, program.plan, program.policy, program.output);
    });
    command
        .add_option("--baseline-icd", program.drivers.baseline_icd,
                    "The old driver: an .icd file or a library")
        ->type_name("FILE")
        ->required();
    command.add_option("--candidate-icd", program.drivers.candidate_icd, "The new driver")
        ->type_name("FILE")
        ->required();
    command.add_option("--device", program.drivers.device, "As for run, among the old driver's devices");
    add_plan_options(command, program.plan);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
}

void add_nightly(Program& program) {
    NightlyOptions& options = program.nightly;
    CLI::App& command = program.add(
        "nightly", "Run every GPU, store the night, and compare it with the baseline",
        [&] { return nightly_command(program.nightly, program.device, program.policy, program.output); });
    command.add_option("--store", options.store, "The folder of nights, baselines and pages")
        ->type_name("DIR");
    command.add_option("--config", options.config, "A TOML file of settings, which flags outrank")
        ->type_name("FILE");
    add_device_options(command, program.device);
    add_plan_options(command, options.plan);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    command.get_option("--device")
        ->description("Only the devices that match, as for run. The default is every GPU");
    command.get_option("--profile")->description("quick, nightly (the default) or soak");
    command.get_option("--out")->description("A new or empty folder for a copy of tonight's verdict");
}

void add_fleet(Program& program) {
    FleetOptions& options = program.fleet;
    CLI::App& fleet = program.add("fleet", "Run many machines through Slurm, or draw their one page", [&] {
        return program.app.get_subcommand("fleet")->got_subcommand("run")
                   ? fleet_run_command(program.fleet, program.device, program.policy, program.output)
                   : fleet_report_command(program.fleet, program.output);
    });
    fleet.require_subcommand(1);
    CLI::App* run = fleet.add_subcommand("run", "Submit nightly to each node, wait, and draw the page");
    CLI::App* report = fleet.add_subcommand("report", "Draw the page from the store; it needs no Slurm");
    for (CLI::App* command : {run, report}) {
        command->add_option("--store", options.nightly.store, "The store that the machines share")
            ->type_name("DIR");
        command
            ->add_option("--config", options.nightly.config, "A TOML file of settings, which flags outrank")
            ->type_name("FILE");
        command->add_option("--nodes", options.nodes, "The machines expected, such as node[1-3],gpu07")
            ->type_name("LIST")
            ->allow_extra_args(false);
        add_output_options(*command, program.output);
    }
    run->add_option("--time-limit", options.time_limit_s, "When to cancel what is left; the default is 14400")
        ->type_name("SECONDS");
    add_device_options(*run, program.device);
    add_plan_options(*run, options.nightly.plan);
    add_policy_options(*run, program.policy);
    run->get_option("--device")->description("As for nightly");
    run->get_option("--profile")->description("As for nightly");
}

void add_stat(Program& program) {
    CLI::App& command = program.add("stat", "Count events in your own program, and say why they vary",
                                    [&] { return stat_command(program.stat, program.output); });
    add_stat_options(command, program.stat);
    add_output_options(command, program.output);
}

void add_trace(Program& program) {
    CLI::App& command = program.add("trace", "Audit the timings of your own OpenCL program, unmodified", [&] {
        return trace_command(program.traced, program.stray, program.output);
    });
    command.add_option("COMMAND", program.stray, "After --: the program and its arguments");
    add_output_options(command, program.output);
}

int dispatch(int argc, char** argv) {
    Program program;
    CLI::App& app = program.app;
    app.set_version_flag("--version", "tickproof " TICKPROOF_VERSION);
    app.footer("Exit codes: 0 pass, 1 fail, 2 wrong call or unusable input, 3 inconclusive.");
    app.require_subcommand(0, 1);
    add_doctor(program);
    add_list(program);
    add_run(program);
    add_report(program);
    add_export(program);
    add_selftest(program);
    add_audit(program);
    add_compare(program);
    add_ab(program);
    add_nightly(program);
    add_fleet(program);
    add_stat(program);
    add_trace(program);
    add_approve(program);
    add_prune(program);
    if (argc > 1 && std::string_view(argv[1]) == "stat") {
        program.stat.command = take_user_command(argc, argv);
    } else if (argc > 1 && std::string_view(argv[1]) == "trace") {
        program.traced = take_user_command(argc, argv);
    }

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& mistake) {
        return app.exit(mistake) == 0 ? 0 : exit_wrong_call;
    }
    if (app.get_subcommands().empty()) {
        std::fputs(app.help().c_str(), stderr);
        return exit_wrong_call;
    }
    return program.actions.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace tickproof

int main(int argc, char** argv) {
    using namespace tickproof;
    try {
        if (argc == 2 && std::string_view(argv[1]) == worker_argument) {
            serve_as_worker();
        }
        return dispatch(argc, argv);
    } catch (const Error& error) {
        print_error(error.what(), error.remedy());
    } catch (const Interrupted&) {
        print_error("interrupted before anything was measured");
    } catch (const std::exception& failure) {
        print_error(failure.what());
    }
    return exit_wrong_call;
}
