#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "lab/nightly/night_files.hpp"
#include "store/findings_file.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"
#include "workloads/user/description.hpp"

namespace tickproof {
namespace {

void print_night(const LabStore& store, const nightly::MachineNight& night) {
    for (const nightly::DeviceNight& device : night.devices) {
        print_summary(device.verdict);
        if (!device.nights.empty()) {
            const std::filesystem::path folder = store.verdict_folder(device.seat.key, device.nights.back());
            print_location(folder / (present(folder / "report.html") ? "report.html" : "findings.json"));
            fmt::print("\n");
        }
    }
    if (night.devices.size() != 1) {
        fmt::print("{}\n", printable(night.verdict.headline));
    }
}

// A night that cannot build the lab's kernel has no run to learn its source from, and quotes the compiler.
Redaction redaction_for(const Config& config, const OutputOptions& output) {
    Redaction redaction(config.include_source || output.include_source);
    if (!config.plan.workload.empty()) {
        redaction.learn({.jobs = {user::read_workload_file(config.plan.workload)}});
    }
    return redaction;
}

// What a mistake in the call can keep a night from having.
struct NightStart {
    NightStart(const Config& config, const std::string& store_flag, const std::string& out_flag)
        : policy(read_policy(config.policy, config.tolerance_percent)),
          rig(config.device, config.plan),
          store(LabStore::open_or_create(chosen_store(store_flag, config))),
          out(out_flag.empty() ? std::filesystem::path() : claim_folder(out_flag)) {}

    Policy policy;
    nightly::LocalRig rig;
    LabStore store;
    std::filesystem::path out;
};

NightStart start_night(const Config& config, const std::string& store_flag, const std::string& out_flag) {
    try {
        return {config, store_flag, out_flag};
    } catch (const Error& error) {
        // Else last night's pass would stand in them.
        nightly::write_exports(nightly::refused_night(this_host(), error), this_host(), config,
                               print_error_line);
        throw;
    }
}

}  // namespace

int nightly_command(const NightlyOptions& options, const DeviceOptions& device, const PolicyOptions& policy,
                    const OutputOptions& output) {
    const Config config = outranked_by_flags(read_config(options.config), device, options.plan, policy);
    NightStart start = start_night(config, options.store, output.out);
    const LabStore& store = start.store;
    const std::filesystem::path& out = start.out;
    const std::string host = this_host();
    const nightly::Setting setting{
        .rig = start.rig,
        .store = store,
        .policy = start.policy,
        .log = print_error_line,
        .redaction = redaction_for(config, output),
        .time_limit_s = options.rerun_time_s ? options.rerun_time_s : config.rerun_time_s,
        .show_progress = [&] { nightly::write_progress(setting, host, config, !output.no_report); }};

    const nightly::MachineNight night = nightly::run_machine(setting, host, config.device.device);
    nightly::write_exports(night, host, config, setting.log);
    nightly::write_pages(setting, night, config, !output.no_report);
    if (night.refusal) {
        throw Error(*night.refusal);
    }
    Judgement verdict = night.verdict;
    if (!out.empty()) {
        verdict = nightly::copy_verdict(setting, night, out);
        Publisher(out, output).write(verdict);
    }
    if (output.json) {
        fmt::print("{}", findings_text(verdict));
    } else {
        print_night(store, night);
    }
    return exit_code_of(verdict.result);
}

}  // namespace tickproof
