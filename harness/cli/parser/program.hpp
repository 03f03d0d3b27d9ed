#pragma once

// The option parser is slow to compile, so only this folder and main.cpp include it, and they are one batch.

#include <CLI/CLI.hpp>

#include <functional>
#include <map>

#include "cli/commands.hpp"
#include "model/error.hpp"
#include "tools/trace/recording.hpp"

namespace tickproof {

// The headings of a command's help, in their order.
constexpr const char* device_group = "Device";
constexpr const char* plan_group = "What to measure";
constexpr const char* verdict_group = "How to judge";
constexpr const char* output_group = "Output";
constexpr std::array<std::string_view, 6> option_groups{"Arguments", "Options",     device_group,
                                                        plan_group,  verdict_group, output_group};

inline const std::vector<std::string> export_formats{"google-benchmark", "csv", "junit", "prometheus"};
inline const std::vector<std::string> completed_shells{"bash", "zsh"};

// The parser, with the options that it fills and what each command then does.
struct Program {
    CLI::App app{
        "Test a GPU's timers and counters, learn which readings can be trusted, and catch a driver that got "
        "worse",
        "tickproof"};
    std::map<const CLI::App*, std::function<int()>> actions;
    std::map<const CLI::App*, std::vector<Example>> examples;
    std::string heading;  // over the commands that are added next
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
    std::string shell;
    std::vector<std::string> only;

    CLI::App& add(const char* name, const char* description, std::function<int()> action,
                  CLI::App* parent = nullptr) {
        CLI::App* command = (parent == nullptr ? app : *parent).add_subcommand(name, description);
        command->group(parent == nullptr ? heading : "Commands");
        actions[command] = std::move(action);
        return *command;
    }

    CommandHelp describe(const CLI::App& command) const;

    // After parsing: the innermost command that was named, or else the program.
    const CLI::App& chosen_command() const;
    Error explain(const CLI::ParseError& mistake) const;
};

// The command's next options go under that heading, unless they name their own.
inline void begin_group(CLI::App& command, const char* heading) {
    command.option_defaults()->group(heading);
}

// The options that several commands share.
void add_api_option(CLI::App& command, std::string& api);
void add_device_options(CLI::App& command, DeviceOptions& options);
void add_plan_options(CLI::App& command, PlanOptions& options);
void add_quiet_flag(CLI::App& command, OutputOptions& options);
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
void add_reference_commands(Program& program);

}  // namespace tickproof
