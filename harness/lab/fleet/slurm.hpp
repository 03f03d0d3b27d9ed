#pragma once

// Slurm's own commands. None needs its accounting.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tickproof::slurm {

struct Node {
    std::string partition;  // the default one if the node is in it, and else its first
    std::string state;      // "idle", "down*"
    std::string reason;     // why it is down or drained
    int gpus = 0;           // those that Slurm manages
};

using Nodes = std::map<std::string, Node>;

// Of one partition, or of all. Throws Error when Slurm is absent or does not answer.
Nodes list_nodes(const std::string& partition);

// From the lines that list_nodes asks of sinfo.
Nodes parse_nodes(const std::string& listing);

struct Request {
    std::string name;  // shared by the jobs of one round
    std::string script;
    double time_limit_s = 0;
    std::vector<std::string> more_arguments;  // they outrank all others
};

// The sbatch command of an exclusive job on that node.
std::vector<std::string> sbatch_arguments(const std::string& node_name, const Node& node,
                                          const Request& request);

// Why the job was refused, or nothing.
std::optional<std::string> submit(const std::vector<std::string>& arguments);

// The state of a job that Slurm no longer knows.
constexpr const char* unlisted = "UNLISTED";

struct Job {
    std::string state;   // "PENDING", "FAILED"
    std::string reason;  // why it waits

    bool ended() const;
};

// By node. Slurm forgets a job some minutes after its end. Nothing when it does not answer.
std::optional<std::map<std::string, Job>> list_jobs(const std::string& name);

// Whether Slurm took the order.
bool cancel(const std::string& name);

}  // namespace tickproof::slurm
