#include "cli/parser/program.hpp"

namespace tickproof {

void add_api_option(CLI::App& command, std::string& api) {
    command.add_option("--api", api, "The default is opencl, unless only CUDA offers the GPU")
        ->transform(CLI::IsMember({opencl_api, cuda_api}, CLI::ignore_case));
}

void add_device_options(CLI::App& command, DeviceOptions& options) {
    command.add_option("--device", options.device,
                       "Part of a device's name, platform, PCI address or UUID; or gpu, cpu, PLATFORM:DEVICE "
                       "or cuda:DEVICE. "
                       "The default is the first GPU");
    add_api_option(command, options.api);
    command
        .add_option("--driver,--icd", options.driver,
                    "Use only this driver: a library, an .icd file or a folder")
        ->type_name("PATH");
}

void add_plan_options(CLI::App& command, PlanOptions& options) {
    command.add_option("--profile", options.profile, "quick (the default), nightly or soak")
        ->type_name("NAME");
    command.add_option("--suite", options.suites, "Run only this suite; repeatable")
        ->type_name("NAME")
        ->delimiter(',');
    command
        .add_option("--workload", options.workloads,
                    "Time your own kernel, as this TOML file describes it; repeatable, or a folder")
        ->type_name("PATH")
        ->allow_extra_args(false);
    command
        .add_option("--versus", options.versus, "Alternate that workload with this one, and give their ratio")
        ->type_name("FILE");
    command
        .add_option("--precision", options.precision_percent,
                    "Time your kernel until its interval is this narrow")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.001, 100.0));
    command
        .add_option("--precision-time", options.precision_time_s, "How long that may take; the default is 60")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e6));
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

void add_evidence_options(CLI::App& command, OutputOptions& options) {
    command.add_flag("--include-source", options.include_source,
                     "Put the source of your own kernel in the evidence for the vendor");
}

CLI::Option* add_upgrade_flag(CLI::App& command, bool& upgrade) {
    return command.add_flag("--upgrade", upgrade, "Do not pass unless the driver changed");
}

CLI::Option* add_rerun_option(CLI::App& command, std::optional<double>& seconds) {
    return command
        .add_option(
            "--rerun-time", seconds,
            "How long to go on measuring what is undecided; the default is as long as the first run took")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e6));
}

void add_policy_file_option(CLI::App& command, PolicyOptions& options) {
    command.add_option("--policy", options.file, "A TOML file of tolerances and waivers")->type_name("FILE");
}

void add_policy_options(CLI::App& command, PolicyOptions& options) {
    command
        .add_option("--tolerance", options.tolerance_percent,
                    "The smallest change that counts; the default is 3, or 80 on a CPU device")
        ->type_name("PERCENT");
    add_policy_file_option(command, options);
}

}  // namespace tickproof
