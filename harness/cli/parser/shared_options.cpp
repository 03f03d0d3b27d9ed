#include "cli/parser/program.hpp"

namespace tickproof {
namespace {

void add_kernel_options(CLI::App& command, PlanOptions& options) {
    command
        .add_option("--workload", options.workloads,
                    "Time your own kernel, which this TOML file describes. Repeatable, or a folder of such "
                    "files. Other suites then run only if --suite names them")
        ->type_name("PATH")
        ->allow_extra_args(false);
    command
        .add_option(
            "--versus", options.versus,
            "A second workload file. The two kernels take turns, and you get the ratio of their times")
        ->type_name("FILE");
    command
        .add_option("--precision", options.precision_percent,
                    "Keep timing your kernel until the 95% confidence interval is within this percentage")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.001, 100.0));
    command
        .add_option("--precision-time", options.precision_time_s,
                    "The longest to spend on reaching --precision. The default is 60")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e6));
}

}  // namespace

void add_api_option(CLI::App& command, std::string& api) {
    command
        .add_option("--api", api, "opencl or cuda. The default is opencl, unless only CUDA offers the GPU")
        ->type_name("API")
        ->transform(CLI::IsMember({opencl_api, cuda_api}, CLI::ignore_case));
}

void add_device_options(CLI::App& command, DeviceOptions& options) {
    begin_group(command, device_group);
    command
        .add_option("--device", options.device,
                    "Part of a device's name, platform, PCI address or UUID; gpu or cpu; or its number in "
                    "`tickproof doctor`, such as 0:1 or cuda:0. The default is the first GPU")
        ->type_name("DEVICE");
    add_api_option(command, options.api);
    command
        .add_option("--driver,--icd", options.driver,
                    "Use only this driver: a library, an .icd file, or a folder that holds one")
        ->type_name("PATH");
}

void add_plan_options(CLI::App& command, PlanOptions& options) {
    begin_group(command, plan_group);
    command
        .add_option("--profile", options.profile,
                    "How long to measure: quick (the default, about a minute), nightly or soak")
        ->type_name("PROFILE");
    command
        .add_option("--suite", options.suites,
                    "Run only this suite, of those in `tickproof list`. Repeatable, or with commas")
        ->type_name("SUITE")
        ->delimiter(',');
    command
        .add_option("--skip-suite", options.skipped_suites,
                    "Leave this suite out. Repeatable, or with commas. A comparison cannot pass if its "
                    "baseline has the suite")
        ->type_name("SUITE")
        ->delimiter(',');
    add_kernel_options(command, options);
    command
        .add_option("-e,--event", options.events,
                    "Also read these counters, of those in `tickproof list`. Repeatable")
        ->type_name("EVENT,...")
        ->allow_extra_args(false);
    command
        .add_option(
            "--deadline", options.deadline_s,
            "Stop a measuring process that makes no progress for this long, as when the driver hangs. "
            "The default depends on the profile")
        ->type_name("SECONDS");
    command
        .add_option("--seed", options.seed,
                    "Seed for the order of measurements and for their inputs. The default is the baseline's, "
                    "or else random")
        ->type_name("N");
}

void add_quiet_flag(CLI::App& command, OutputOptions& options) {
    command.add_flag("-q,--quiet", options.quiet, "Print only the verdict, on one line, and any errors");
}

void add_output_options(CLI::App& command, OutputOptions& options) {
    begin_group(command, output_group);
    command
        .add_option("--out", options.out,
                    "A new or empty folder for the results. The default is runs/TIMESTAMP")
        ->type_name("DIR");
    command.add_flag("--no-report", options.no_report,
                     "Skip the HTML report and its figures, which need Python");
    command.add_flag("--json", options.json, "Print findings.json in place of the summary");
    add_quiet_flag(command, options);
}

void add_evidence_options(CLI::App& command, OutputOptions& options) {
    command
        .add_flag("--include-source", options.include_source,
                  "Put your own kernel's source in the evidence that is collected for the driver's vendor")
        ->group(output_group);
}

CLI::Option* add_upgrade_flag(CLI::App& command, bool& upgrade) {
    return command
        .add_flag("--upgrade", upgrade,
                  "Pass only if the driver differs from the baseline's, as after an upgrade")
        ->group(verdict_group);
}

CLI::Option* add_rerun_option(CLI::App& command, std::optional<double>& seconds) {
    return command
        .add_option("--rerun-time", seconds,
                    "How long to spend on measuring undecided metrics again. The default is as long as the "
                    "first run took")
        ->type_name("SECONDS")
        ->group(verdict_group)
        ->check(CLI::Range(0.0, 1e6));
}

void add_policy_file_option(CLI::App& command, PolicyOptions& options) {
    command
        .add_option("--policy", options.file,
                    "A TOML file of tolerances by metric, and of waivers for failures that you accept")
        ->type_name("FILE")
        ->group(verdict_group);
}

void add_policy_options(CLI::App& command, PolicyOptions& options) {
    command
        .add_option(
            "--tolerance", options.tolerance_percent,
            "The smallest change that counts as a regression. The default is 3, or 80 on a CPU device; "
            "noisy metrics allow more")
        ->type_name("PERCENT")
        ->group(verdict_group);
    add_policy_file_option(command, options);
}

}  // namespace tickproof
