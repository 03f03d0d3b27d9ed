#include "lab/fleet/node_status.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "lab/fleet/host_list.hpp"
#include "lab/store/fleet_round.hpp"
#include "lab/store/host_names.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof::fleet {
namespace {

// Slurm's authentication fails between machines whose clocks differ by more.
constexpr std::time_t clock_skew_s = 300;
constexpr double hour_s = 3600;
// The page is last written when the others end their night, before a missed one has grown too old. So a
// device is also late once it lags the newest night by nearly a day, or by nearly the age that is allowed.
constexpr double least_lag_hours = 23;
constexpr double grace_hours = 4;

std::vector<FleetRound> rounds_in_force(const LabStore& store, const std::string& own,
                                        std::vector<std::string>& problems) {
    std::vector<FleetRound> rounds;
    try {
        for (const std::string& id : std::set{own, last_round_id(store)}) {
            if (!id.empty()) {
                rounds.push_back(load_round(store, id));
            }
        }
    } catch (const Error& error) {
        problems.push_back(
            fmt::format("It is unknown which machines the last fleet run expected: {}.", error.what()));
    }
    return rounds;
}

bool retired_since(const LabStore& store, const DeviceState& state, std::time_t when) {
    try {
        return state.retired && parse_utc(store.approvals(state.key).back().when) >= when;
    } catch (const Error&) {
        return false;  // an older approval is damaged, and the machine stays expected
    }
}

// The round's nodes, by the store's names for them.
std::map<std::string, std::string> nodes_by_host(const FleetRound& round, const HostNames& names) {
    std::map<std::string, std::string> nodes;
    for (const auto& [name, node] : round.nodes) {
        nodes[names.of_node(name)] = name;
    }
    return nodes;
}

// Those that are named, and those that a round submitted and nobody has retired since.
std::set<std::string> expected_hosts(const LabStore& store, const FleetExpectation& expectation,
                                     const std::vector<FleetRound>& rounds,
                                     const std::vector<DeviceState>& states) {
    const HostNames names(store);
    std::set<std::string> hosts;
    for (const std::string& name : expand_host_lists(expectation.nodes)) {
        hosts.insert(names.of_node(name));
    }
    for (const FleetRound& round : rounds) {
        std::map<std::string, std::string> nodes = nodes_by_host(round, names);
        for (const DeviceState& state : states) {
            if (retired_since(store, state, round.started)) {
                nodes.erase(state.key.host);
            }
        }
        for (const auto& [host, node] : nodes) {
            hosts.insert(host);
        }
    }
    return hosts;
}

std::time_t start_of_latest(const DeviceState& state) {
    return state.latest ? parse_utc(state.latest->when).value_or(0) : 0;
}

bool arrived_in(const FleetRound& round, const std::string& node, const DeviceState& state) {
    return state.latest && std::ranges::count(round.nodes.at(node).earlier_nights, state.latest->id) == 0 &&
           start_of_latest(state) >= round.started - clock_skew_s;
}

// A machine whose clock is ahead must not make the others late.
std::time_t newest_start(const std::vector<FleetMember>& members, std::time_t now) {
    std::time_t newest = 0;
    for (const FleetMember& member : members) {
        if (const std::time_t start = start_of_latest(member.state); start <= now + clock_skew_s) {
            newest = std::max(newest, start);
        }
    }
    return newest;
}

std::string silence_by_age(const DeviceState& state, double max_age_hours, std::time_t now,
                           std::time_t newest) {
    if (!state.latest) {
        return "`tickproof nightly` has not yet stored a night for it.";
    }
    if (start_of_latest(state) > now + clock_skew_s) {
        return "Its last night is dated in the future, so a clock is wrong.";
    }
    if (std::difftime(now, start_of_latest(state)) / hour_s <= max_age_hours) {
        const double lag_hours = std::difftime(newest, start_of_latest(state)) / hour_s;
        return lag_hours <= std::max(max_age_hours - grace_hours, least_lag_hours)
                   ? ""
                   : fmt::format(
                         "It missed the night that others have run. Its last, {:.0f} hours before theirs, "
                         "had the result {}.",
                         lag_hours, name_of(state.latest->verdict.result));
    }
    return fmt::format("Its last night, whose result was {}, is more than {} hours old.",
                       name_of(state.latest->verdict.result), show_number(max_age_hours));
}

std::string link_from(const std::filesystem::path& page_folder, const std::filesystem::path& file) {
    return present(file) ? file.lexically_relative(page_folder).string() : "";
}

void add_page_links(FleetMember& member, const LabStore& store, const std::filesystem::path& page_folder) {
    const DeviceState& state = member.state;
    const auto page_in = [&](const std::filesystem::path& folder) {
        return link_from(page_folder, folder / "report.html");
    };
    if (state.latest) {
        member.verdict_page = page_in(store.verdict_folder(state.key, state.latest->id));
        member.run_page = page_in(store.run_folder(state.key, state.latest->id));
    }
    member.history_page = page_in(store.history_folder(state.key));
}

}  // namespace

NodeStatus call_roll(const LabStore& store, const FleetExpectation& expectation, std::time_t now,
                     const std::filesystem::path& page_folder) {
    NodeStatus roll;
    const std::vector<FleetRound> rounds = rounds_in_force(store, expectation.round, roll.problems);
    std::vector<DeviceState> states = store.states();
    std::set<std::string> unseen = expected_hosts(store, expectation, rounds, states);
    for (DeviceState& state : states) {
        if (!state.retired) {
            unseen.erase(state.key.host);
            roll.members.push_back({.state = std::move(state)});
        }
    }
    for (const std::string& host : unseen) {
        roll.members.push_back({.state = {.key = {.host = host}}});
    }

    const std::time_t newest = newest_start(roll.members, now);
    for (FleetMember& member : roll.members) {
        member.silence = member.state.unfinished
                             ? unfinished_night
                             : silence_by_age(member.state, expectation.max_age_hours, now, newest);
        add_page_links(member, store, page_folder);
    }
    for (const FleetRound& round : rounds) {
        const std::map<std::string, std::string> nodes = nodes_by_host(round, HostNames(store));
        for (FleetMember& member : roll.members) {
            if (const auto found = nodes.find(member.state.key.host);
                found != nodes.end() && !arrived_in(round, found->second, member.state)) {
                const std::string& node = found->second;
                member.silence = "No night has arrived from the last fleet run. " + round.nodes.at(node).fate;
                member.job_output = link_from(page_folder, job_output_file(store, round, node));
            }
        }
    }
    return roll;
}

}  // namespace tickproof::fleet
