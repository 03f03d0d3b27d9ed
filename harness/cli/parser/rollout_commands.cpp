// The commands that say whether a driver may be rolled out, on one machine or many.

#include "cli/parser/program.hpp"

namespace tickproof {
namespace {

void add_upkeep_options(CLI::App& command, UpkeepOptions& options) {
    command.add_option("--store", options.store, "The folder that `nightly` writes to")->type_name("DIR");
    command.add_option("--config", options.config, "The lab's TOML configuration, which may name the store")
        ->type_name("FILE");
    command.add_flag("--no-report", options.no_report, "Do not update the store's HTML pages");
}

void add_store_options(CLI::App& command, NightlyOptions& options) {
    command
        .add_option("--store", options.store,
                    "The folder of nightly runs and baselines. Machines may share it")
        ->type_name("DIR");
    command
        .add_option("--config", options.config,
                    "The lab's TOML configuration, which may name the store. Options given here override it")
        ->type_name("FILE");
}

void add_fleet_options(CLI::App& command, FleetOptions& options) {
    add_store_options(command, options.nightly);
    command.add_option("--nodes", options.nodes, "The machines that must report, such as node[1-3],gpu07")
        ->type_name("LIST")
        ->allow_extra_args(false);
}

void describe_nightly_defaults(CLI::App& command) {
    command.get_option("--device")
        ->description("Only the devices that match, as for `run`. The default is every GPU");
    command.get_option("--api")->description("opencl or cuda. The default is every API that offers the GPU");
    command.get_option("--profile")->description("How long to measure: quick, nightly (the default) or soak");
}

void add_compare(Program& program) {
    CLI::App& command = program.add("compare", "Find regressions and new faults between stored runs", [&] {
        return compare_command(program.sides, program.policy, program.output);
    });
    command
        .add_option("--baseline", program.sides.baseline,
                    "The runs from before, or folders of them. Traces and other tools' results work too")
        ->type_name("PATH")
        ->required();
    command.add_option("--candidate", program.sides.candidate, "The runs from after, or folders of them")
        ->type_name("PATH")
        ->required();
    command
        .add_option("--suite", program.sides.suites, "Compare only this suite. Repeatable, or with commas")
        ->type_name("SUITE")
        ->delimiter(',');
    add_upgrade_flag(command, program.sides.upgrade);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    add_evidence_options(command, program.output);
    program.examples[&command] = {
        {"tickproof compare --baseline before --candidate after --upgrade",
         "Decide whether a new driver may be rolled out"},
        {"tickproof compare --baseline before --candidate after --suite overheads --tolerance 10",
         "Look only for overheads that grew by over 10%"}};
}

void add_ab(Program& program) {
    CLI::App& command = program.add(
        "ab", "Compare two installed drivers by running them in turns on one device",
        [&] { return ab_command(program.drivers, program.plan, program.policy, program.output); });
    command
        .add_option("--baseline-driver,--baseline-icd", program.drivers.baseline,
                    "The old driver: a library, an .icd file, or a folder that holds one")
        ->type_name("PATH")
        ->required();
    command.add_option("--candidate-driver,--candidate-icd", program.drivers.candidate, "The new driver")
        ->type_name("PATH")
        ->required();
    add_api_option(command, program.drivers.api);
    command.get_option("--api")->description(
        "opencl or cuda. Only a folder that holds a driver for each needs it");
    command
        .add_option("--device", program.drivers.device,
                    "Which of the old driver's devices, as for `run`. The default is its first GPU")
        ->type_name("DEVICE");
    add_plan_options(command, program.plan);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    add_evidence_options(command, program.output);
    program.examples[&command] = {{"tickproof ab --baseline-driver old.icd --candidate-driver new.icd",
                                   "Compare two drivers, free of the machine's drift over time"}};
}

void add_nightly(Program& program) {
    NightlyOptions& options = program.nightly;
    CLI::App& command = program.add(
        "nightly", "Test every GPU of this machine against its approved baseline, and store the result",
        [&] { return nightly_command(program.nightly, program.device, program.policy, program.output); });
    add_store_options(command, options);
    add_device_options(command, program.device);
    add_plan_options(command, options.plan);
    add_rerun_option(command, options.rerun_time_s);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    add_evidence_options(command, program.output);
    describe_nightly_defaults(command);
    command.get_option("--out")->description("A new or empty folder for a copy of tonight's verdict");
    program.examples[&command] = {
        {"tickproof nightly --store lab", "Run a night; the first has no baseline, so it exits with 3"},
        {"tickproof nightly --config /etc/tickproof/tickproof.toml -q",
         "Run a night from cron, with the lab's settings"}};
}

void add_status(Program& program) {
    CLI::App& command =
        program.add("status", "Show each machine's last night, worst first, without writing anything",
                    [&] { return status_command(program.fleet, program.output); });
    add_fleet_options(command, program.fleet);
    begin_group(command, output_group);
    command.add_flag("--json", program.output.json, "Print the same as JSON");
    add_quiet_flag(command, program.output);
    program.examples[&command] = {{"tickproof status --store lab", "See how the last night went"},
                                  {"tickproof status --store lab --nodes 'gpu[01-20]' -q",
                                   "Check in one line that 20 machines reported and passed"}};
}

constexpr const char* fleet_out_description =
    "A new or empty folder for the fleet page. The default is the store";

void add_fleet_run(Program& program, CLI::App& fleet) {
    CLI::App& command = program.add(
        "run", "Submit `nightly` to each node through Slurm, wait, and write the fleet page",
        [&] { return fleet_run_command(program.fleet, program.device, program.policy, program.output); },
        &fleet);
    add_fleet_options(command, program.fleet);
    command
        .add_option("--time-limit", program.fleet.time_limit_s,
                    "Cancel the jobs that have not ended by then. The default is 14400, four hours")
        ->type_name("SECONDS");
    add_device_options(command, program.device);
    add_plan_options(command, program.fleet.nightly.plan);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    add_evidence_options(command, program.output);
    describe_nightly_defaults(command);
    command.get_option("--out")->description(fleet_out_description);
    program.examples[&command] = {
        {"tickproof fleet run --store /shared/lab", "Test every node that Slurm lists"},
        {"tickproof fleet run --config lab.toml --nodes 'gpu[01-04]' --profile quick",
         "Check four nodes quickly"}};
}

void add_fleet_report(Program& program, CLI::App& fleet) {
    CLI::App& command = program.add(
        "report", "Write the fleet page from what the store holds, without Slurm",
        [&] { return fleet_report_command(program.fleet, program.output); }, &fleet);
    add_fleet_options(command, program.fleet);
    add_output_options(command, program.output);
    command.get_option("--out")->description(fleet_out_description);
    program.examples[&command] = {
        {"tickproof fleet report --store /shared/lab", "Bring /shared/lab/index.html up to date"}};
}

void add_fleet(Program& program) {
    CLI::App& fleet =
        program.add("fleet", "Test many machines through Slurm, or write one page on them all", {});
    fleet.require_subcommand(0, 1);
    add_fleet_run(program, fleet);
    add_fleet_report(program, fleet);
    program.examples[&fleet] = {
        {"tickproof fleet run --store /shared/lab", "Test every node that Slurm lists"}};
}

void add_approve(Program& program) {
    ApproveOptions& options = program.approval;
    CLI::App& command = program.add(
        "approve", "Make runs the baseline for later nights, which accepts their faults as known", [&] {
            program.approval.latest = program.app.get_subcommand("approve")->count("--latest") > 0;
            std::erase(program.approval.machines, "");  // the parser's value for an option without one
            return approve_command(program.upkeep, program.approval);
        });
    add_upkeep_options(command, program.upkeep);
    CLI::Option* runs =
        command.add_option("RUN", options.runs, "The runs to approve, from the store or from elsewhere");
    CLI::Option* latest =
        command
            .add_option("--latest", options.machines,
                        "Approve each device's latest complete night. With a HOST, or a list "
                        "such as gpu[01-20], only on those machines")
            ->type_name("HOST[/DEVICE]")
            ->expected(0, 1)
            ->allow_extra_args(false)
            ->take_all()
            ->excludes(runs);
    command.add_flag(
        "--force", options.force,
        "Approve even a night that was busy or throttled, was only a rerun, or measured less than the "
        "present baseline");
    command
        .add_option("--retire", options.retire,
                    "Stop expecting a machine or device that you removed. Repeatable")
        ->type_name("HOST[/DEVICE]")
        ->excludes(runs, latest);
    program.examples[&command] = {
        {"tickproof approve --store lab --latest", "Make each device's last night its baseline"},
        {"tickproof approve --store lab --retire gpu07", "Stop expecting a machine that is gone"}};
}

void add_prune(Program& program) {
    CLI::App& command =
        program.add("prune", "Free disk space by deleting old raw readings; verdicts and baselines stay",
                    [&] { return prune_command(program.upkeep, program.older_than_days); });
    add_upkeep_options(command, program.upkeep);
    command
        .add_option("--older-than", program.older_than_days,
                    "Delete the readings of nights at least this old")
        ->type_name("DAYS")
        ->required()
        ->check(CLI::Number);
    program.examples[&command] = {
        {"tickproof prune --store lab --older-than 90", "Keep three months of raw readings"}};
}

}  // namespace

void add_rollout_commands(Program& program) {
    program.heading = "Validate a new driver";
    add_compare(program);
    add_ab(program);
    program.heading = "Run a lab";
    add_nightly(program);
    add_approve(program);
    add_status(program);
    add_fleet(program);
    add_prune(program);
}

}  // namespace tickproof
