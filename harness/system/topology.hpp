#pragma once

#include <filesystem>
#include <string>

#include "model/device.hpp"
#include "model/topology.hpp"
#include "system/affinity.hpp"

namespace tickproof {

// This machine's, within the process's cpuset and affinity.
Topology read_topology(const Device& device, const std::filesystem::path& root = "/",
                       const std::vector<int>& allowed = allowed_cpus());

// From one of hwloc's descriptions, such as "pack:2 core:8 pu:2", kept to the given CPUs if there are any.
Topology synthetic_topology(const std::string& description, const std::vector<int>& allowed = {});

}  // namespace tickproof
