#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/load.hpp"
#include "system/cpu_quota.hpp"

namespace tickproof {

// Measures from its construction to each call of since().
class LoadMeter {
public:
    LoadMeter(std::vector<int> cpus, std::filesystem::path root = "/");

    // Empty where the kernel does not account for those CPUs.
    std::optional<Load> since() const;

private:
    Load totals() const;

    std::vector<int> cpus_;
    std::filesystem::path root_;
    CpuQuota quota_;
    Load begin_;
};

// The other processes that have work on the card at this PCI address, by the DRM drivers' accounts in /proc.
// Without privilege it sees only the user's own.
int count_drm_clients(const std::string& pci_address, const std::filesystem::path& root = "/");

}  // namespace tickproof
