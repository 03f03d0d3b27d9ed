#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/publish.hpp"
#include "cli/screen.hpp"
#include "cli/terminal.hpp"
#include "lab/fleet/round.hpp"
#include "lab/store_pages.hpp"
#include "store/findings_file.hpp"
#include "store/lab/lab_store.hpp"
#include "store/policy_file.hpp"
#include "store/run_folder.hpp"
#include "system/data_folder.hpp"

namespace tickproof {
namespace {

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
    add("icd", path(device.icd));
    add("profile", plan.profile);
    for (const std::string& suite : plan.suites) {
        add("suite", suite);
    }
    for (const std::string& event : plan.events) {
        add("event", event);
    }
    add("workload", path(plan.workload));
    add("deadline", number(plan.deadline_s));
    add("seed", number(plan.seed));
    add("tolerance", number(policy.tolerance_percent));
    add("policy", path(policy.file));
    return words;
}

void print_fleet(const Judgement& judgement) {
    const Screen screen = screen_size();
    Lines lines = opening_lines(judgement, screen);
    const auto add = [&](std::string_view label, const std::string& subject, const std::string& sentence) {
        add_wrapped(lines, fmt::format("  {:<14}", label), subject + ": " + sentence, screen.columns);
    };
    for (const std::vector<std::string>& row : judgement.digest.rows) {
        add(row.at(0), row.at(1), row.at(2));
    }
    for (const Finding& finding : judgement.findings) {
        if (finding.key) {
            add("remark", finding.subject, finding.summary);
        }
    }
    fmt::print("{}\n", fmt::join(lines, "\n"));
}

int show_pages(const StorePages& pages, const std::filesystem::path& folder, const OutputOptions& output) {
    std::ranges::for_each(pages.failures, print_error_line);
    if (output.json) {
        fmt::print("{}", findings_text(pages.judgement));
    } else {
        print_fleet(pages.judgement);
        print_location(folder / (pages.drawn ? "report.html" : "findings.json"));
    }
    return exit_code_of(pages.judgement.result);
}

}  // namespace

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
    const StorePages pages = rewrite_store_pages(config.store, expectation, !output.no_report);
    return out.empty() ? show_pages(pages, config.store, output)
                       : show_pages(write_store_pages(config.store, expectation, !output.no_report, out), out,
                                    output);
}

}  // namespace tickproof
