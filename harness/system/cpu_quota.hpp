#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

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

}  // namespace tickproof
