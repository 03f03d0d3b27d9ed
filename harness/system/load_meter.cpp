#include "system/load_meter.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "model/units.hpp"
#include "system/sysfs.hpp"
#include "system/time.hpp"

namespace tickproof {

LoadMeter::LoadMeter(std::vector<int> cpus, std::filesystem::path root)
    : cpus_(std::move(cpus)), root_(std::move(root)), quota_(root_), begin_(totals()) {}

// Busy time is sampled at the scheduler's ticks, but idle time is exact, so the load is what is left of it.
Load LoadMeter::totals() const {
    Load load{.wall_ns = host_now_ns(), .throttled_ns = quota_.throttled_ns()};
    const std::int64_t tick_ns = second / sysconf(_SC_CLK_TCK);
    std::ifstream stat(root_ / "proc/stat");
    for (std::string line; std::getline(stat, line) && line.starts_with("cpu");) {
        std::istringstream fields(line.substr(3));
        int cpu = 0;
        if (line[3] == ' ' || !(fields >> cpu) || !std::ranges::binary_search(cpus_, cpu)) {
            continue;
        }
        std::array<std::int64_t, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
        for (std::int64_t& value : ticks) {
            fields >> value;
        }
        load.cpus += ticks[0] + ticks[2] + ticks[3] > 0 ? 1 : 0;  // a sandbox may give only zeros
        load.idle_ns += (ticks[3] + ticks[4]) * tick_ns;
        load.steal_ns += ticks[7] * tick_ns;
    }
    for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
        rusage usage{};
        getrusage(who, &usage);
        load.own_ns += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * second +
                       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * microsecond;
        load.involuntary_switches += usage.ru_nivcsw;
    }
    return load;
}

std::optional<Load> LoadMeter::since() const {
    const Load end = totals();
    if (end.cpus == 0 || end.cpus != begin_.cpus) {
        return std::nullopt;
    }
    return Load{.cpus = end.cpus,
                .wall_ns = end.wall_ns - begin_.wall_ns,
                .idle_ns = end.idle_ns - begin_.idle_ns,
                .steal_ns = end.steal_ns - begin_.steal_ns,
                .own_ns = end.own_ns - begin_.own_ns,
                .involuntary_switches = end.involuntary_switches - begin_.involuntary_switches,
                .throttled_ns = end.throttled_ns - begin_.throttled_ns};
}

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
