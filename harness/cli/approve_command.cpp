#include <fmt/format.h>

#include <algorithm>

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
    if (!baseline.slowdowns.empty()) {
        lines.push_back(fmt::format("It accepts {} from the old baseline:",
                                    show_count(std::ssize(baseline.slowdowns), "slowdown")));
    }
    for (const AcceptedSlowdown& accepted : baseline.slowdowns) {
        lines.push_back(fmt::format("  {}: {}", accepted.id, accepted.summary));
    }
    for (const std::string& objection : baseline.forced) {
        lines.push_back(fmt::format("Approved with --force, although {}.", objection));
    }
    return lines;
}

// The approvals stand if a page fails, and what stops one drawing would stop the rest.
void refresh_histories(const LabStore& store, const Proposals& proposals, const Policy& policy, bool draw) {
    try {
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
    const ApprovalRules rules{read_policy(config.policy, config.tolerance_percent), options.force};
    const LabStore store = options.runs.empty() ? LabStore::open(root) : LabStore::open_or_plan(root);
    const bool first_runs = store.hosts().empty();

    const Proposals proposals = options.latest         ? propose_latest(store, options.machines, rules)
                                : options.runs.empty() ? propose_retirement(store, options.retire)
                                                       : propose_runs(store, options.runs, rules);
    if (first_runs) {
        print_lines({fmt::format("Started a store in {}.", store.root().string())});
    }
    print_lines(proposals.notices);
    for (const auto& [key, nights, slowdowns, forced] : proposals.devices) {
        print_lines(approval_lines(key, store.approve(key, nights, this_approver(), slowdowns, forced)));
    }
    refresh_histories(store, proposals, rules.policy, !upkeep.no_report);
    refresh_store_pages(store, config, !upkeep.no_report);
    std::ranges::for_each(proposals.left_out, print_error_line);
    return proposals.left_out.empty() ? 0 : exit_wrong_call;
}

}  // namespace tickproof
