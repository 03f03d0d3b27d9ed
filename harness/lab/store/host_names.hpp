// One machine can have two names: Slurm's "node1" and its own "node1.lab.example". It has one history.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lab/store/lab_store.hpp"

namespace tickproof {

// SLURMD_NODENAME when set, else the hostname.
std::string this_host();

// Up to the first dot, in lower case.
std::string short_host_name(const std::string& name);

// Gives the name under which a store keeps a machine, or will.
class HostNames {
public:
    explicit HostNames(const LabStore& store) : store_(store), hosts_(store.hosts()) {}

    // By its name in Slurm or in a list of nodes, and its hostname if that is known.
    std::string of_node(const std::string& node, const std::optional<std::string>& hostname = {}) const;
    std::string of_hostname(const std::string& hostname) const;
    std::string of_this_machine() const;

private:
    bool has(const std::string& host) const;
    bool last_ran_as(const std::string& host, const std::string& hostname) const;
    std::string preferred(const std::string& node, const std::string& hostname) const;

    const LabStore& store_;
    std::vector<std::string> hosts_;
};

}  // namespace tickproof
