#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/trial.hpp"

namespace tickproof {

// The CPU quotas of this process's cgroup and of those above it, in either version of cgroups. A quota stops
// the process while CPUs stand idle, so no measure of load shows it.
class CpuQuota {
public:
    explicit CpuQuota(const std::filesystem::path& root = "/");

    // The tightest, in CPUs. Empty when there is none.
    std::optional<double> cpus() const { return cpus_; }
    // For how long the quotas have stopped their processes so far, summed over CPUs.
    std::int64_t throttled_ns() const;

private:
    std::optional<double> cpus_;
    std::vector<std::filesystem::path> groups_;  // those that have a quota
};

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

}  // namespace tickproof
