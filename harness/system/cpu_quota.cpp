#include "system/cpu_quota.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "model/units.hpp"
#include "system/sysfs.hpp"

namespace tickproof {
namespace {

// Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file. Version 1 has two files, and -1 for no quota.
std::optional<double> quota_of(const std::filesystem::path& group) {
    std::istringstream text(sysfs::text(group / "cpu.max")
                                .value_or(sysfs::text(group / "cpu.cfs_quota_us").value_or("") + " " +
                                          sysfs::text(group / "cpu.cfs_period_us").value_or("")));
    double quota_us = 0;
    double period_us = 0;
    return text >> quota_us >> period_us && quota_us > 0 && period_us > 0
               ? std::optional(quota_us / period_us)
               : std::nullopt;
}

}  // namespace

CpuQuota::CpuQuota(const std::filesystem::path& root) {
    std::ifstream memberships(root / "proc/self/cgroup");
    // ID:CONTROLLERS:PATH, with no controller named in version 2.
    for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                            std::getline(memberships, controllers, ':') &&
                                            std::getline(memberships, path);) {
        if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
            continue;
        }
        // A container's own group is mounted as the top, whatever its path, so the top is always looked at.
        const std::filesystem::path top = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
        for (std::filesystem::path group = std::filesystem::path(path).relative_path();;
             group = group.parent_path()) {
            if (const std::optional<double> quota = quota_of(top / group)) {
                cpus_ = std::min(cpus_.value_or(*quota), *quota);
                groups_.push_back(top / group);
            }
            if (group.empty()) {
                break;
            }
        }
    }
}

std::int64_t CpuQuota::throttled_ns() const {
    std::int64_t total_ns = 0;
    for (const std::filesystem::path& group : groups_) {
        const auto count = [&](const char* key) {
            return std::atoll(sysfs::field(group / "cpu.stat", key, ' ').value_or("0").c_str());
        };
        total_ns += count("throttled_usec") * microsecond + count("throttled_time");
    }
    return total_ns;
}

}  // namespace tickproof
