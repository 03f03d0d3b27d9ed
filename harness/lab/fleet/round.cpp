#include "lab/fleet/round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "lab/fleet/host_list.hpp"
#include "lab/fleet/slurm.hpp"
#include "lab/store/fleet_round.hpp"
#include "lab/store/host_names.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runner/progress.hpp"
#include "system/files.hpp"
#include "system/interrupt.hpp"
#include "system/shell.hpp"

namespace tickproof::fleet {
namespace {

using RoundClock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Jobs = std::map<std::string, slurm::Job>;

// Eight GPUs at a quarter of an hour, each with a rerun.
constexpr double default_time_limit_s = 4 * 3600;
constexpr double longest_time_limit_s = 30 * 24 * 3600;

std::vector<std::string> chosen_nodes(std::vector<std::string> names, const slurm::Nodes& known) {
    if (names.empty()) {
        for (const auto& [name, node] : known) {
            names.push_back(name);
        }
    }
    if (names.empty()) {
        throw Error("run the fleet", "Slurm lists no node",
                    "Check the configuration's partition with `sinfo`.");
    }
    return names;
}

// Recorded before any job is submitted, so that from then on no earlier night passes for this round's.
FleetRound open_round(const LabStore& store, const std::vector<std::string>& names) {
    FleetRound round = begin_round(store);
    const HostNames hosts(store);
    for (const std::string& name : names) {
        FleetRound::Node& node = round.nodes[name];
        node.fate = "Its job was not yet seen to end.";
        for (const DeviceState& state : store.states(hosts.of_node(name))) {
            if (state.latest) {
                node.earlier_nights.push_back(state.latest->id);
            }
        }
    }
    save_round(store, round);
    return round;
}

bool has_ended(const Jobs::value_type& entry) {
    return entry.second.ended();
}

void watch_jobs(Jobs& jobs, const std::string& name, RoundClock::time_point begun, Seconds limit) {
    // Asking ever more seldom spares the controller and adds at most a tenth to the wait.
    constexpr Seconds shortest_pause(0.5);
    constexpr Seconds longest_pause(30);
    constexpr Seconds nap(0.05);
    for (;;) {
        if (const std::optional<Jobs> listed = slurm::list_jobs(name)) {
            for (auto& [node, job] : jobs) {
                if (!job.ended()) {
                    job = listed->contains(node) ? listed->at(node) : slurm::Job{.state = slurm::unlisted};
                }
            }
        }
        const Seconds waited = RoundClock::now() - begun;
        if (std::ranges::all_of(jobs, has_ended) || waited >= limit || interrupted()) {
            return;
        }
        const Seconds next = std::min(limit, waited + std::clamp(waited / 10, shortest_pause, longest_pause));
        while (RoundClock::now() - begun < next && !interrupted()) {
            std::this_thread::sleep_for(nap);
        }
    }
}

std::string job_fate(const slurm::Job& job, bool left_output) {
    const char* when = interrupted() ? "when the run was interrupted" : "at the time limit";
    if (job.state == "PENDING") {
        return fmt::format("Its job had not started {}, and was cancelled.", when);
    }
    if (!job.ended()) {
        return fmt::format("Its job had not finished {}, and was cancelled.", when);
    }
    return fmt::format("Its job ended as {}{}.", job.state,
                       left_output ? "" : " and left no output, so the node may not reach the store");
}

std::string slurms_reason(const slurm::Job& job, const slurm::Nodes& nodes, const std::string& name) {
    if (const auto node = nodes.find(name); node != nodes.end() && !node->second.reason.empty()) {
        return fmt::format(" Slurm has the node as {} ({}).", node->second.state, node->second.reason);
    }
    return job.state == "PENDING" ? fmt::format(" Slurm's reason is {}.", job.reason) : "";
}

slurm::Nodes nodes_by_now(const std::string& partition) {
    try {
        return slurm::list_nodes(partition);
    } catch (const Error&) {
        return {};  // the nights that arrived are judged all the same
    }
}

}  // namespace

std::string run_round(const std::string& store, const FleetConfig& config,
                      const std::vector<std::string>& command,
                      const std::function<void(const std::string&)>& tell) {
    const double limit_s = config.time_limit_s.value_or(default_time_limit_s);
    if (!(limit_s > 0 && limit_s <= longest_time_limit_s)) {
        throw Error("run the fleet", fmt::format("a time limit of {} seconds is out of range", limit_s),
                    "Give more than 0 seconds, and at most 30 days.");
    }
    const std::vector<std::string> named = expand_host_lists(config.nodes);
    const slurm::Nodes known = slurm::list_nodes(config.partition);
    const std::vector<std::string> names = chosen_nodes(named, known);
    const LabStore opened = LabStore::open_or_create(store);
    catch_interrupts();
    const RoundClock::time_point begun = RoundClock::now();
    FleetRound round = open_round(opened, names);

    slurm::Request request{
        .name = "tickproof-" + round.id, .time_limit_s = limit_s, .more_arguments = config.sbatch_arguments};
    Jobs jobs;
    for (const std::string& name : names) {
        std::string& fate = round.nodes.at(name).fate;
        request.script = fmt::format("exec {} >{} 2>&1", shell_line(command),
                                     shell_word(job_output_file(opened, round, name).string()));
        if (!known.contains(name)) {
            fate = "Slurm lists no such node.";
        } else if (interrupted()) {
            fate = "The run was interrupted before its job was submitted.";
        } else if (const auto refusal =
                       slurm::submit(slurm::sbatch_arguments(name, known.at(name), request))) {
            fate = fmt::format("Slurm refused its job: {}.", *refusal);
        } else {
            jobs[name] = {};
        }
    }
    print_progress(fmt::format("Submitted {} as {}; waiting up to {:.0f} seconds.",
                               show_count(std::ssize(jobs), "job"), request.name, limit_s));
    watch_jobs(jobs, request.name, begun, Seconds(limit_s));

    // Always, since a submission that seemed to fail may have arrived.
    if (!slurm::cancel(request.name)) {
        tell(fmt::format("Slurm did not answer; `scancel --name={}` ends any job that is left.",
                         request.name));
    }
    const slurm::Nodes after = nodes_by_now(config.partition);
    for (const auto& [name, job] : jobs) {
        std::error_code absent;
        round.nodes.at(name).fate = job_fate(job, exists(job_output_file(opened, round, name), absent)) +
                                    slurms_reason(job, after, name);
    }
    try_to_write(tell, [&] { save_round(opened, round); });
    return round.id;
}

}  // namespace tickproof::fleet
