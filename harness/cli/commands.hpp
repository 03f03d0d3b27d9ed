#pragma once

// Each command's options and entry point. The files in parser/ fill the options.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_help.hpp"
#include "lab/baseline_run.hpp"
#include "runner/prepare_run.hpp"

namespace tickproof {

constexpr int exit_wrong_call = 2;

struct OutputOptions {
    std::string out;
    bool no_report = false;
    bool json = false;
    bool quiet = false;
    bool include_source = false;  // in the folder for a vendor
};

struct PolicyOptions {
    std::optional<double> tolerance_percent;
    std::string file;
};

struct ExportOptions {
    std::string run;
    std::string format;
    std::string out;  // empty for standard output
};

struct AuditOptions {
    std::vector<std::string> files;
    std::vector<std::string> columns;  // the text of each --column
};

struct CompareOptions {
    std::vector<std::string> baseline;
    std::vector<std::string> candidate;
    std::vector<std::string> suites;
    bool upgrade = false;
};

// What `approve` and `prune` share.
struct UpkeepOptions {
    std::string store;
    std::string config;
    bool no_report = false;
};

struct ApproveOptions {
    std::vector<std::string> runs;
    bool latest = false;
    std::vector<std::string> machines;  // the words after --latest
    std::vector<std::string> retire;
    bool force = false;
};

struct NightlyOptions {
    std::string store;
    std::string config;
    PlanOptions plan{.profile = ""};  // what is left empty comes from the configuration
    std::optional<double> rerun_time_s;
};

struct FleetOptions {
    NightlyOptions nightly;
    std::vector<std::string> nodes;  // the text of each --nodes
    std::optional<double> time_limit_s;
};

struct StatOptions {
    std::vector<std::string> events;  // the text of each -e
    int runs = 10;
    int warmups = 0;
    std::optional<std::string> prepare;
    bool hide_output = false;
    std::optional<std::string> versus;
    std::optional<std::uint64_t> seed;
    std::vector<std::string> command;  // the words after "--"
    std::vector<std::string> stray;    // words before it that belong to no option
};

// Each returns the exit code, or throws Error.
int approve_command(const UpkeepOptions& upkeep, const ApproveOptions& options);
int audit_command(const AuditOptions& options, const OutputOptions& output);
int doctor_command(const DeviceOptions& device, bool json);
int export_command(const ExportOptions& options, const PolicyOptions& policy_options);
int list_command(const CommandHelp& program, bool as_json);
int prune_command(const UpkeepOptions& upkeep, double older_than_days);
int run_command(const DeviceOptions& device, const PlanOptions& plan, const BaselineOptions& baseline,
                const PolicyOptions& policy_options, const OutputOptions& output);
int selftest_command(const DeviceOptions& device, const std::vector<std::string>& only,
                     const OutputOptions& output);
int status_command(const FleetOptions& options, const OutputOptions& output);
int stat_command(const StatOptions& options, const OutputOptions& output);
int compare_command(const CompareOptions& sides, const PolicyOptions& policy_options,
                    const OutputOptions& output);
int ab_command(const DriverPair& drivers, const PlanOptions& plan, const PolicyOptions& policy_options,
               const OutputOptions& output);
int nightly_command(const NightlyOptions& options, const DeviceOptions& device, const PolicyOptions& policy,
                    const OutputOptions& output);
int fleet_run_command(const FleetOptions& options, const DeviceOptions& device, const PolicyOptions& policy,
                      const OutputOptions& output);
int fleet_report_command(const FleetOptions& options, const OutputOptions& output);
int report_command(const std::string& folder, const PolicyOptions& policy_options,
                   const OutputOptions& output);

}  // namespace tickproof
