#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "cli/screen.hpp"
#include "cli/status_summary.hpp"
#include "cli/terminal.hpp"
#include "compare/policy_file.hpp"
#include "lab/approval.hpp"
#include "lab/config.hpp"
#include "lab/fleet/round.hpp"
#include "lab/nightly/night_files.hpp"
#include "lab/on_failure.hpp"
#include "lab/store/host_names.hpp"
#include "lab/store/lab_store.hpp"
#include "lab/store/pruning.hpp"
#include "lab/store_pages.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runner/progress.hpp"
#include "runs/findings_file.hpp"
#include "runs/report.hpp"
#include "runs/run_folder.hpp"
#include "system/data_folder.hpp"
#include "system/interrupt.hpp"
#include "workloads/user/workload_files.hpp"

namespace tickproof {
namespace {

inline Config outranked_by_flags(Config config, const DeviceOptions& device, const PlanOptions& plan,
                                 const PolicyOptions& policy) {
    const auto outrank = [](auto& context, const auto& flag) {
        if (flag != std::remove_cvref_t<decltype(flag)>{}) {
            context = flag;
        }
    };
    outrank(config.device.device, device.device);
    outrank(config.device.driver, device.driver);
    outrank(config.device.api, device.api);
    outrank(config.plan.profile, plan.profile);
    outrank(config.plan.suites, plan.suites);
    std::erase_if(config.plan.skipped_suites,
                  [&](const std::string& suite) { return std::ranges::count(plan.suites, suite) > 0; });
    outrank(config.plan.skipped_suites, plan.skipped_suites);
    outrank(config.plan.events, plan.events);
    outrank(config.plan.deadline_s, plan.deadline_s);
    outrank(config.plan.seed, plan.seed);
    outrank(config.plan.workloads, plan.workloads);
    outrank(config.plan.versus, plan.versus);
    outrank(config.plan.precision_percent, plan.precision_percent);
    outrank(config.plan.precision_time_s, plan.precision_time_s);
    outrank(config.tolerance_percent, policy.tolerance_percent);
    outrank(config.policy, policy.file);
    return config;
}

Config fleet_config(const FleetOptions& options) {
    Config config = read_config(options.nightly.config);
    config.store = chosen_store(options.nightly.store, config);
    if (!options.nodes.empty()) {
        config.fleet.nodes = options.nodes;
    }
    if (options.time_limit_s) {
        config.fleet.time_limit_s = options.time_limit_s;
    }
    return config;
}

// Each value is joined to its flag, so that none can be read as a flag.
std::vector<std::string> nightly_words(const Config& config, const DeviceOptions& device,
                                       const PlanOptions& plan, const PolicyOptions& policy) {
    std::vector<std::string> words{own_program(), "nightly"};
    const auto add = [&](const char* flag, const std::string& value) {
        if (!value.empty()) {
            words.push_back(fmt::format("--{}={}", flag, value));
        }
    };
    const auto number = [](const auto& value) { return value ? fmt::format("{}", *value) : ""; };
    // A job may start in another folder. What is no file here may be the name of a library.
    const auto path = [](const std::string& name) {
        return std::filesystem::exists(name) ? std::filesystem::absolute(name).string() : name;
    };
    add("store", std::filesystem::absolute(config.store));
    add("config", config.file);
    add("device", device.device);
    add("driver", path(device.driver));
    add("api", device.api);
    add("profile", plan.profile);
    for (const std::string& suite : plan.suites) {
        add("suite", suite);
    }
    for (const std::string& suite : plan.skipped_suites) {
        add("skip-suite", suite);
    }
    for (const std::string& event : plan.events) {
        add("event", event);
    }
    for (const std::string& workload : plan.workloads) {
        add("workload", path(workload));
    }
    add("versus", path(plan.versus));
    add("precision", number(plan.precision_percent));
    add("precision-time", number(plan.precision_time_s));
    add("deadline", number(plan.deadline_s));
    add("seed", number(plan.seed));
    add("tolerance", number(policy.tolerance_percent));
    add("policy", path(policy.file));
    return words;
}

void print_fleet(const Judgement& judgement) {
    const Screen screen = screen_size();
    Lines lines = opening_lines(judgement, screen);
    const auto add = [&](std::string_view label, Tone tone, const std::string& subject,
                         const std::string& sentence) {
        add_wrapped(lines, margin_label(label, tone, screen), subject + ": " + sentence, screen.columns);
    };
    const Table& digest = judgement.digest;
    for (std::size_t index = 0; index < digest.rows.size(); ++index) {
        const std::vector<std::string>& row = digest.rows[index];
        add(row.at(0), index < digest.tones.size() ? digest.tones[index] : Tone::plain, row.at(1), row.at(2));
    }
    for (const Finding& finding : judgement.findings) {
        if (finding.key) {
            add("note", Tone::plain, finding.subject, finding.summary);
        }
    }
    print_lines(lines);
}

int show_pages(const StorePages& pages, const std::filesystem::path& folder, const OutputOptions& output) {
    std::ranges::for_each(pages.failures, print_error_line);
    if (output.json) {
        fmt::print("{}", findings_text(pages.judgement));
    } else if (output.quiet) {
        print_verdict_line(pages.judgement.result, pages.judgement.headline);
    } else {
        print_fleet(pages.judgement);
        print_location(folder / (pages.drawn ? "report.html" : "findings.json"));
    }
    return exit_code_of(pages.judgement.result);
}

}  // namespace

int status_command(const FleetOptions& options, const OutputOptions& output) {
    const Config config = fleet_config(options);
    const std::time_t now = std::time(nullptr);
    const StoreStatus status =
        read_store_status(LabStore::open(config.store), expectation_of(config.fleet), now);
    if (output.json) {
        fmt::print("{}", status_text(status));
    } else if (output.quiet) {
        print_verdict_line(status.result, status.headline);
    } else {
        print_lines(status_summary(status, now, screen_size()));
    }
    return exit_code_of(status.result);
}

int fleet_report_command(const FleetOptions& options, const OutputOptions& output) {
    const Config config = fleet_config(options);
    const FleetExpectation expectation = expectation_of(config.fleet);
    const std::filesystem::path store = LabStore::open(config.store).root();
    if (output.out.empty()) {
        return show_pages(rewrite_store_pages(store, expectation, !output.no_report), store, output);
    }
    const std::filesystem::path out = claim_folder(output.out);
    return show_pages(write_store_pages(store, expectation, !output.no_report, out), out, output);
}

int fleet_run_command(const FleetOptions& options, const DeviceOptions& device, const PolicyOptions& policy,
                      const OutputOptions& output) {
    const Config config = fleet_config(options);
    // A mistake is told once here, and not by every node in the morning.
    const Config on_nodes = outranked_by_flags(config, device, options.nightly.plan, policy);
    check_plan(on_nodes.plan);
    read_policy(on_nodes.policy, on_nodes.tolerance_percent);
    const std::filesystem::path out = output.out.empty() ? std::filesystem::path() : claim_folder(output.out);

    std::vector<std::string> command = nightly_words(config, device, options.nightly.plan, policy);
    if (output.no_report) {
        command.emplace_back("--no-report");
    }
    if (output.include_source) {
        command.emplace_back("--include-source");
    }
    FleetExpectation expectation = expectation_of(config.fleet);
    expectation.round = fleet::run_round(config.store, config.fleet, command, print_error_line);
    // Whoever stopped the round knows why its machines are silent.
    if (!interrupted()) {
        alert_on_silent_machines(config, expectation, print_error_line);
    }
    const StorePages pages = rewrite_store_pages(config.store, expectation, !output.no_report);
    return out.empty() ? show_pages(pages, config.store, output)
                       : show_pages(write_store_pages(config.store, expectation, !output.no_report, out), out,
                                    output);
}

namespace {

// After a change to the store. The change stands if the pages fail, so that is printed and not thrown.
void refresh_store_pages(const LabStore& store, const Config& config, bool draw) {
    try {
        const StorePages pages = rewrite_store_pages(store.root(), expectation_of(config.fleet), draw);
        std::ranges::for_each(pages.failures, print_error_line);
    } catch (const Error& error) {
        print_error(error.what(), error.remedy());
    }
}

void print_sentences(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
        fmt::print("{}\n", printable(line));
    }
}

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
            Reporter().draw(histories);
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
        print_sentences({fmt::format("Started a store in {}.", store.root().string())});
    }
    print_sentences(proposals.notices);
    for (const auto& [key, nights, slowdowns, forced] : proposals.devices) {
        print_sentences(approval_lines(key, store.approve(key, nights, this_approver(), slowdowns, forced)));
    }
    refresh_histories(store, proposals, rules.policy, !upkeep.no_report);
    refresh_store_pages(store, config, !upkeep.no_report);
    std::ranges::for_each(proposals.left_out, print_error_line);
    return proposals.left_out.empty() ? 0 : exit_wrong_call;
}

int prune_command(const UpkeepOptions& upkeep, double older_than_days) {
    constexpr double day_s = 24 * 60 * 60;
    if (!std::isfinite(older_than_days) || older_than_days < 0) {
        throw Error("prune", fmt::format("--older-than is {}", older_than_days), "Give 0 days or more.");
    }
    const Config config = read_config(upkeep.config);
    const LabStore store = LabStore::open(chosen_store(upkeep.store, config));
    const double cutoff = std::max(0.0, static_cast<double>(std::time(nullptr)) - older_than_days * day_s);

    const Pruned pruned = prune_store(store, static_cast<std::time_t>(cutoff));
    fmt::print("Freed {} from {}{}. Kept every summary, and the readings of {} of that age.\n",
               show_bytes(static_cast<double>(pruned.freed_bytes)), show_count(pruned.nights, "night"),
               pruned.unfinished > 0 ? " and " + show_count(pruned.unfinished, "unfinished run") : "",
               show_count(pruned.baselines_kept, "approved night"));
    for (const std::string& problem : pruned.problems) {
        print_error(problem);
    }
    refresh_store_pages(store, config, !upkeep.no_report);
    return pruned.problems.empty() ? 0 : exit_wrong_call;
}

namespace {

void print_night(const LabStore& store, const nightly::MachineNight& night) {
    for (const nightly::DeviceNight& device : night.devices) {
        print_summary(device.verdict);
        if (!device.nights.empty()) {
            const std::filesystem::path folder =
                store.verdict_folder(device.lab_device.key, device.nights.back());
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
    for (const user::WorkloadFile& file :
         user::list_workload_files(config.plan.workloads, config.plan.versus)) {
        // Of one among many, a night quotes no compiler.
        for (const bool cuda : {false, true}) {
            if (!file.one_of_many && user::applies_under(file, cuda)) {
                redaction.learn({.jobs = {{.workload = user::read_workload_file(file, cuda).front()}}});
            }
        }
    }
    return redaction;
}

// What a mistake in the call can keep a night from having.
struct NightStart {
    NightStart(const Config& config, const std::string& store_flag, const OutputOptions& output)
        : policy(read_policy(config.policy, config.tolerance_percent)),
          machine(config.device, config.plan),
          store(LabStore::open_or_create(chosen_store(store_flag, config))),
          out(output.out.empty() ? std::filesystem::path() : claim_folder(output.out)),
          host(HostNames(store).of_this_machine()),
          redaction(redaction_for(config, output)) {}

    Policy policy;
    nightly::LocalMachine machine;
    LabStore store;
    std::filesystem::path out;
    std::string host;
    Redaction redaction;
};

NightStart start_night(const Config& config, const std::string& store_flag, const OutputOptions& output) {
    try {
        return {config, store_flag, output};
    } catch (const Error& error) {
        // Else last night's pass would stand in them.
        nightly::write_exports(nightly::refused_night(this_host(), error), this_host(), config,
                               print_error_line);
        alert_on_refusal(config.on_failure, store_flag.empty() ? config.store : store_flag, error,
                         print_error_line);
        throw;
    }
}

}  // namespace

int nightly_command(const NightlyOptions& options, const DeviceOptions& device, const PolicyOptions& policy,
                    const OutputOptions& output) {
    const Config config = outranked_by_flags(read_config(options.config), device, options.plan, policy);
    NightStart start = start_night(config, options.store, output);
    const LabStore& store = start.store;
    const std::filesystem::path& out = start.out;
    const std::string& host = start.host;
    const nightly::NightContext context{
        .machine = start.machine,
        .store = store,
        .policy = start.policy,
        .log = print_error_line,
        .redaction = start.redaction,
        .time_limit_s = options.rerun_time_s ? options.rerun_time_s : config.rerun_time_s,
        .show_progress = [&] { nightly::write_progress(context, host, config, !output.no_report); },
        .announce = print_progress};

    alert_on_unfinished_night(config, context, host);
    const std::time_t began = std::time(nullptr);
    const nightly::MachineNight night = nightly::run_machine(context, host, config.device.device);
    nightly::write_exports(night, host, config, context.log);
    // The alert names the reports, so it waits for them, unless the night was told to stop and may soon be
    // killed.
    const bool stopping = interrupted();
    if (stopping) {
        alert_on_night(config.on_failure, context, host, night, began);
    }
    nightly::write_pages(context, night, config, !output.no_report);
    if (!stopping) {
        alert_on_night(config.on_failure, context, host, night, began);
    }
    if (night.refusal) {
        throw Error(*night.refusal);
    }
    Judgement verdict = night.verdict;
    if (!out.empty()) {
        verdict = nightly::copy_verdict(context, night, out);
        Publisher(output).write(verdict, out);
    }
    if (output.json) {
        fmt::print("{}", findings_text(verdict));
    } else if (output.quiet) {
        print_verdict_line(verdict.result, verdict.headline);
    } else {
        print_night(store, night);
    }
    return exit_code_of(verdict.result);
}

}  // namespace tickproof
