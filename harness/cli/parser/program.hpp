#pragma once

// The option parser is slow to compile, so only this folder and main.cpp include it, and they are one batch.

#include <CLI/CLI.hpp>

#include <functional>
#include <map>

#include "cli/commands.hpp"
#include "tools/trace/recording.hpp"

namespace tickproof {

// The parser, with the options that it fills and what each command then does.
struct Program {
    CLI::App app{"Tests timers and counters, and says where their readings can be trusted.", "tickproof"};
    std::map<const CLI::App*, std::function<int()>> actions;
    DeviceOptions device;
    ExportOptions exporting;
    PlanOptions plan;
    OutputOptions output;
    PolicyOptions policy;
    AuditOptions audited;
    BaselineOptions baseline;
    CompareOptions sides;
    UpkeepOptions upkeep;
    ApproveOptions approval;
    double older_than_days = 0;
    DriverPair drivers;
    NightlyOptions nightly;
    FleetOptions fleet;
    StatOptions stat;
    std::vector<std::string> traced;
    trace::TraceOptions tracing;
    std::vector<std::string> stray;
    std::string folder;
    std::vector<std::string> only;

    CLI::App& add(const char* name, const char* description, std::function<int()> action) {
        CLI::App* command = app.add_subcommand(name, description);
        actions[command] = std::move(action);
        return *command;
    }
};

// The options that several commands share.
void add_api_option(CLI::App& command, std::string& api);
void add_device_options(CLI::App& command, DeviceOptions& options);
void add_plan_options(CLI::App& command, PlanOptions& options);
void add_output_options(CLI::App& command, OutputOptions& options);
void add_policy_file_option(CLI::App& command, PolicyOptions& options);
void add_evidence_options(CLI::App& command, OutputOptions& options);
CLI::Option* add_upgrade_flag(CLI::App& command, bool& upgrade);
CLI::Option* add_rerun_option(CLI::App& command, std::optional<double>& seconds);
void add_policy_options(CLI::App& command, PolicyOptions& options);

// Each adds the commands of one file.
void add_device_commands(Program& program);
void add_own_work_commands(Program& program);
void add_rollout_commands(Program& program);

}  // namespace tickproof
