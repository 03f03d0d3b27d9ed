#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/prepare_run.hpp"

namespace tickproof {

// The [fleet] table. What the file leaves out is empty, and the command has its own default for it.
struct FleetConfig {
    std::vector<std::string> nodes;  // those expected; each is a name or a Slurm list such as gpu[01-20]
    std::optional<double> time_limit_s;
    std::string partition;
    std::vector<std::string> sbatch_arguments;
    std::optional<double> max_age_hours;  // a machine whose last night is older counts as silent
};

// What to run when a night does not pass.
struct FailureCommand {
    std::string line;  // for the shell; empty when there is none
    std::string folder;
    double deadline_s = 60;
};

// What `nightly` and `fleet` read from --config. Paths from the file are absolute.
struct Config {
    std::string file;  // absolute, or empty when there is none
    std::string store;
    DeviceOptions device;
    PlanOptions plan{.profile = "nightly"};
    std::optional<double> rerun_time_s;
    std::optional<double> tolerance_percent;
    std::string policy;
    std::string junit;       // where `nightly` also writes this machine's verdict
    std::string prometheus;  // likewise
    bool include_source = false;
    FailureCommand on_failure;
    FleetConfig fleet;
};

// A key that the file may have, in the words of the manual.
struct ConfigKey {
    std::string name;
    std::string meaning;
    std::string when_absent;
    std::string table;  // empty at the top of the file
};

const std::vector<ConfigKey>& config_keys();

// An empty name gives the defaults. Throws an Error that names the line, the cause and the remedy.
Config read_config(const std::string& file);

// The store that --store names, or else the file's. Throws Error when neither names one.
std::string chosen_store(const std::string& flag, const Config& config);

}  // namespace tickproof
