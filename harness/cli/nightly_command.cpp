#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/publish.hpp"
#include "cli/terminal.hpp"
#include "lab/nightly/night_files.hpp"
#include "store/findings_file.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"

namespace tickproof {
namespace {

void print_night(const LabStore& store, const nightly::MachineNight& night) {
    for (const nightly::DeviceNight& device : night.devices) {
        print_summary(device.verdict);
        if (!device.nights.empty()) {
            const std::filesystem::path folder = store.verdict_folder(device.seat.key, device.nights.back());
            print_location(folder / (exists(folder / "report.html") ? "report.html" : "findings.json"));
            fmt::print("\n");
        }
    }
    if (night.devices.size() != 1) {
        fmt::print("{}\n", printable(night.verdict.headline));
    }
}

}  // namespace

int nightly_command(const NightlyOptions& options, const DeviceOptions& device, const PolicyOptions& policy,
                    const OutputOptions& output) {
    const Config config = outranked_by_flags(read_config(options.config), device, options.plan, policy);
    const std::string root = chosen_store(options.store, config);
    const Policy rules = read_policy(config.policy, config.tolerance_percent);
    nightly::LocalRig rig(config.device, config.plan);
    const LabStore store = LabStore::open_or_create(root);
    const std::filesystem::path out = output.out.empty() ? std::filesystem::path() : claim_folder(output.out);
    const nightly::Setting setting{
        .rig = rig, .store = store, .policy = rules, .log = [](const std::string& line) {
            print_error(line);
        }};
    const std::string host = this_host();

    const nightly::MachineNight night = nightly::run_machine(setting, host, config.device.device);
    nightly::write_exports(night, host, config, setting.log);
    nightly::write_pages(setting, night, config, !output.no_report);
    if (night.refusal) {
        throw Error(*night.refusal);
    }
    Judgement verdict = night.verdict;
    if (!out.empty()) {
        nightly::try_to_write(setting.log, [&] {
            verdict = nightly::copy_verdict(store, night, out);
            write_findings(verdict, out, output);
        });
    }
    if (output.json) {
        fmt::print("{}", findings_text(verdict));
    } else {
        print_night(store, night);
    }
    return exit_code_of(verdict.result);
}

}  // namespace tickproof
