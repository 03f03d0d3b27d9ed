#include "lab/store/host_names.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>

namespace tickproof {
namespace {

std::string own_hostname() {
    utsname names{};
    uname(&names);
    return names.nodename;
}

std::optional<std::string> own_node_name() {
    const char* node = std::getenv("SLURMD_NODENAME");
    return node != nullptr && *node != '\0' ? std::optional<std::string>(node) : std::nullopt;
}

}  // namespace

std::string this_host() {
    return own_node_name().value_or(own_hostname());
}

std::string short_host_name(const std::string& name) {
    return boost::to_lower_copy(name.substr(0, name.find('.')));
}

bool HostNames::has(const std::string& host) const {
    return std::ranges::count(hosts_, host) > 0;
}

bool HostNames::last_ran_as(const std::string& host, const std::string& hostname) const {
    return std::ranges::any_of(store_.states(host), [&](const DeviceState& state) {
        return state.latest && machine_fact(state.latest->summary.manifest, "hostname") == hostname;
    });
}

// Of two histories of one machine, the one with a baseline goes on; else Slurm's.
std::string HostNames::preferred(const std::string& node, const std::string& hostname) const {
    const auto is_approved = [this](const std::string& host) {
        return std::ranges::any_of(store_.states(host), &DeviceState::expected);
    };
    return is_approved(hostname) && !is_approved(node) ? hostname : node;
}

// "node1.a" and "node1.b" are two machines, so a short name stands for a long one only while that is sure.
std::string HostNames::of_node(const std::string& node, const std::optional<std::string>& hostname) const {
    std::vector<std::string> longer;
    for (const std::string& host : hosts_) {
        if (host != node && short_host_name(host) == boost::to_lower_copy(node) &&
            hostname.value_or(host) == host && (!has(node) || last_ran_as(node, host))) {
            longer.push_back(host);
        }
    }
    if (longer.size() != 1) {
        return node;
    }
    return has(node) ? preferred(node, longer.front()) : longer.front();
}

std::string HostNames::of_hostname(const std::string& hostname) const {
    // Reading every other machine's last night is for a machine's first night alone.
    std::vector<std::string> nodes;
    for (const std::string& host : hosts_) {
        if (host != hostname && (!has(hostname) || short_host_name(host) == short_host_name(hostname)) &&
            last_ran_as(host, hostname)) {
            nodes.push_back(host);
        }
    }
    return nodes.size() == 1 ? preferred(nodes.front(), hostname) : hostname;
}

std::string HostNames::of_this_machine() const {
    const std::optional<std::string> node = own_node_name();
    return node ? of_node(*node, own_hostname()) : of_hostname(own_hostname());
}

}  // namespace tickproof
