#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cli/upkeep.hpp"
#include "lab/approval.hpp"
#include "lab/store_pages.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "store/policy_file.hpp"
#include "system/report_package.hpp"

namespace tickproof {
namespace {

std::vector<std::string> approval_lines(const DeviceKey& key, const Baseline& baseline) {
    if (baseline.retires()) {
        return {fmt::format("Retired {}. Its history stays, and it is no longer expected.", key.name())};
    }
    std::vector<std::string> lines{fmt::format(
        "The baseline of {} is now {}. It accepts {}", key.name(), fmt::join(baseline.nights, ", "),
        baseline.faults.empty() ? "no fault." : show_count(std::ssize(baseline.faults), "fault") + ":")};
    for (const AcceptedFault& accepted : baseline.faults) {
        lines.push_back(fmt::format("  {} ({}): {}", accepted.id, name_of(accepted.fault), accepted.summary));
    }
    return lines;
}

// The approvals stand if a page fails, and what stops one drawing would stop the rest.
void refresh_histories(const LabStore& store, const Proposals& proposals, const Config& config, bool draw) {
    try {
        const Policy policy = read_policy(config.policy, config.tolerance_percent);
        std::vector<std::filesystem::path> histories;
        histories.reserve(proposals.devices.size());
        for (const Proposal& proposal : proposals.devices) {
            write_history(store, proposal.key, policy);
            histories.push_back(store.history_folder(proposal.key) / "findings.json");
        }
        if (draw && !histories.empty()) {
            ReportDrawing(std::move(histories)).finish();
        }
    } catch (const Error& error) {
        print_error(error.what(), error.remedy());
    }
}

}  // namespace

int approve_command(const UpkeepOptions& upkeep, const ApproveOptions& options) {
    if (options.runs.empty() && !options.latest && options.retire.empty()) {
        throw Error("approve", "no run was named", "Name the runs, or use --latest or --retire.");
    }
    const Config config = read_config(upkeep.config);
    const std::string root = chosen_store(upkeep.store, config);
    // Imported runs may start a store in an empty folder, but a mistyped name must not make one.
    const bool may_start = !options.runs.empty() && std::filesystem::is_directory(root);
    const LabStore store = may_start ? LabStore::open_or_create(root) : LabStore::open(root);

    const Proposals proposals = options.latest         ? propose_latest(store)
                                : options.runs.empty() ? propose_retirement(store, options.retire)
                                                       : propose_runs(store, options.runs);
    print_lines(proposals.notices);
    for (const auto& [key, nights] : proposals.devices) {
        print_lines(approval_lines(key, store.approve(key, nights, this_approver())));
    }
    refresh_histories(store, proposals, config, !upkeep.no_report);
    refresh_store_pages(store, config, !upkeep.no_report);
    if (!proposals.left_out.empty()) {
        throw Error(fmt::format("approve {}", show_count(std::ssize(proposals.left_out), "device")),
                    fmt::format("{}", fmt::join(proposals.left_out, " ")),
                    "Run `tickproof nightly` there again, or retire what is gone with --retire.");
    }
    return 0;
}

}  // namespace tickproof
