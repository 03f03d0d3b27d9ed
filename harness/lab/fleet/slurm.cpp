#include "lab/fleet/slurm.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <sstream>
#include <utility>

#include "model/error.hpp"
#include "system/child_process.hpp"

namespace tickproof::slurm {
namespace {

// The last field takes the rest of its line. Other lines are warnings.
template <std::size_t Count>
std::vector<std::array<std::string, Count>> rows_of(const std::string& listing) {
    std::vector<std::array<std::string, Count>> rows;
    std::istringstream lines(listing);
    for (std::string line; std::getline(lines, line);) {
        if (std::cmp_less(std::ranges::count(line, '|') + 1, Count)) {
            continue;
        }
        std::istringstream fields(line);
        auto& row = rows.emplace_back();
        for (std::size_t index = 0; index < Count; ++index) {
            std::getline(fields, row.at(index), index + 1 < Count ? '|' : '\n');
        }
    }
    return rows;
}

// "gpu:a100:2(S:0,1),gpu:1,mps:100" has three.
int gpus_in(const std::string& resources) {
    int gpus = 0;
    std::istringstream items(resources);
    for (std::string item; std::getline(items, item, ',');) {
        item = item.substr(0, item.find('('));
        if (item == "gpu" || item.starts_with("gpu:")) {
            const std::string_view last = std::string_view(item).substr(item.rfind(':') + 1);
            int count = 1;
            gpus += std::from_chars(last.begin(), last.end(), count).ptr == last.end() ? count : 1;
        }
    }
    return gpus;
}

std::string complaint_of(const Finished& finished) {
    std::string text = finished.output.substr(0, finished.output.find_last_not_of(".\n") + 1);
    std::ranges::replace(text, '\n', ' ');
    return text.empty() ? "it " + finished.ending.describe() : text;
}

}  // namespace

Nodes parse_nodes(const std::string& listing) {
    Nodes nodes;
    for (auto [name, partition, state, resources, reason] : rows_of<5>(listing)) {
        const bool is_default = partition.ends_with('*');
        if (is_default) {
            partition.pop_back();
        }
        if (is_default || !nodes.contains(name)) {
            nodes[name] = {partition, state, reason == "none" ? "" : reason, gpus_in(resources)};
        }
    }
    return nodes;
}

Nodes list_nodes(const std::string& partition) {
    for (const char* program : {"sinfo", "sbatch", "squeue", "scancel"}) {
        if (!program_exists(program)) {
            throw Error(
                "run the fleet", fmt::format("Slurm's {} is not on PATH", program),
                "Run this where jobs can be submitted. Without Slurm, let a timer run `tickproof nightly` "
                "on each machine, and use `tickproof fleet report`.");
        }
    }
    Spawn sinfo{.arguments = {"sinfo", "--noheader", "--Node", "--format=%N|%P|%T|%G|%E"}};
    if (!partition.empty()) {
        sinfo.arguments.push_back("--partition=" + partition);
    }
    const Finished listing = run_to_end(sinfo);
    if (!listing.ending.succeeded()) {
        throw Error("list Slurm's nodes", complaint_of(listing), "Check that `sinfo` works here.");
    }
    return parse_nodes(listing.output);
}

std::vector<std::string> sbatch_arguments(const std::string& node_name, const Node& node,
                                          const Request& request) {
    const auto minutes = static_cast<std::int64_t>(std::ceil(request.time_limit_s / 60));
    // Slurm's own limits end the jobs of a `fleet run` that was killed. It drops a job that could not use all
    // its time before its deadline, hence the doubling. The script sends its output to a file itself, since
    // --output would read a path as a pattern.
    std::vector<std::string> arguments{"sbatch",
                                       "--job-name=" + request.name,
                                       "--nodelist=" + node_name,
                                       "--partition=" + node.partition,
                                       "--nodes=1",
                                       "--exclusive",
                                       "--no-requeue",
                                       "--output=/dev/null",
                                       fmt::format("--time={}", minutes),
                                       fmt::format("--deadline=now+{}minutes", 2 * minutes + 1)};
    // An exclusive job gets every CPU, but only the default share of memory. Slurm refuses two such options.
    if (std::ranges::none_of(request.more_arguments, [](const std::string& argument) {
            return argument.starts_with("--mem=") || argument == "--mem" ||
                   argument.starts_with("--mem-per-");
        })) {
        arguments.emplace_back("--mem=0");
    }
    if (node.gpus > 0) {
        arguments.push_back(fmt::format("--gres=gpu:{}", node.gpus));
    }
    arguments.insert(arguments.end(), request.more_arguments.begin(), request.more_arguments.end());
    arguments.push_back("--wrap=" + request.script);
    return arguments;
}

std::optional<std::string> submit(const std::vector<std::string>& arguments) {
    const Finished finished = run_to_end({.arguments = arguments});
    return finished.ending.succeeded() ? std::nullopt : std::optional(complaint_of(finished));
}

bool Job::ended() const {
    constexpr std::array<std::string_view, 9> ends{"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                   "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                   "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
    return state == unlisted || std::ranges::count(ends, state) > 0;
}

std::optional<std::map<std::string, Job>> list_jobs(const std::string& name) {
    const Finished listing = run_to_end({.arguments = {"squeue", "--noheader", "--all", "--states=all",
                                                       "--name=" + name, "--format=%n|%T|%r"}});
    if (!listing.ending.succeeded()) {
        return std::nullopt;
    }
    std::map<std::string, Job> jobs;
    for (const auto& [node, state, reason] : rows_of<3>(listing.output)) {
        jobs[node] = {state, reason};
    }
    return jobs;
}

bool cancel(const std::string& name) {
    return run_to_end({.arguments = {"scancel", "--name=" + name, fmt::format("--user={}", getuid())}})
        .ending.succeeded();
}

}  // namespace tickproof::slurm
