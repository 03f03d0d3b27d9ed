// The commands that say whether a driver may be rolled out, on one machine or many.

#include "cli/parser/program.hpp"

namespace tickproof {
namespace {

void add_upkeep_options(CLI::App& command, UpkeepOptions& options) {
    command.add_option("--store", options.store, "The store that nightly writes to")->type_name("DIR");
    command
        .add_option("--config", options.config, "A TOML file that names the store and the machines expected")
        ->type_name("FILE");
    command.add_flag("--no-report", options.no_report, "Do not draw the fleet page again");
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
    command.add_option("--suite", program.sides.suites, "Compare only this suite; repeatable")
        ->type_name("NAME")
        ->delimiter(',');
    add_upgrade_flag(command, program.sides.upgrade);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    add_evidence_options(command, program.output);
}

void add_ab(Program& program) {
    CLI::App& command = program.add("ab", "Alternate two drivers on one device, and compare them", [&] {
        return ab_command(program.drivers, program.plan, program.policy, program.output);
    });
    command
        .add_option("--baseline-driver,--baseline-icd", program.drivers.baseline,
                    "The old driver: a library, an .icd file or a folder")
        ->type_name("PATH")
        ->required();
    command.add_option("--candidate-driver,--candidate-icd", program.drivers.candidate, "The new driver")
        ->type_name("PATH")
        ->required();
    add_api_option(command, program.drivers.api);
    command.get_option("--api")->description("Needed only for a folder that holds a driver for each");
    command.add_option("--device", program.drivers.device, "As for run, among the old driver's devices");
    add_plan_options(command, program.plan);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    add_evidence_options(command, program.output);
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
    add_rerun_option(command, options.rerun_time_s);
    add_policy_options(command, program.policy);
    add_output_options(command, program.output);
    add_evidence_options(command, program.output);
    command.get_option("--device")
        ->description("Only the devices that match, as for run. The default is every GPU");
    command.get_option("--api")->description("Only this API. The default is every one that offers the GPU");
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
    add_evidence_options(*run, program.output);
    run->get_option("--device")->description("As for nightly");
    run->get_option("--api")->description("As for nightly");
    run->get_option("--profile")->description("As for nightly");
}

void add_approve(Program& program) {
    ApproveOptions& options = program.approval;
    CLI::App& command = program.add("approve", "Make runs a device's baseline, accepting their faults", [&] {
        program.approval.latest = program.app.get_subcommand("approve")->count("--latest") > 0;
        std::erase(program.approval.machines, "");  // the parser's value for an option without one
        return approve_command(program.upkeep, program.approval);
    });
    add_upkeep_options(command, program.upkeep);
    CLI::Option* runs =
        command.add_option("RUN", options.runs, "Nights of the store, or runs from outside it");
    CLI::Option* latest = command
                              .add_option("--latest", options.machines,
                                          "Take each device's latest whole night; with a HOST, or a list "
                                          "such as gpu[01-20], only theirs")
                              ->type_name("HOST[/DEVICE]")
                              ->expected(0, 1)
                              ->allow_extra_args(false)
                              ->take_all()
                              ->excludes(runs);
    command.add_flag(
        "--force", options.force,
        "Also take a night that was busy or throttled, a lone rerun, or one narrower than the baseline");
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

}  // namespace

void add_rollout_commands(Program& program) {
    add_compare(program);
    add_ab(program);
    add_nightly(program);
    add_fleet(program);
    add_approve(program);
    add_prune(program);
}

}  // namespace tickproof
