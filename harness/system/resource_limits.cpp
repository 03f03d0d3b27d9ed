#include "system/resource_limits.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <vector>

#include "model/units.hpp"

namespace tickproof {
namespace {

struct ShellLimit {
    int resource;
    char flag;
    rlim_t unit;  // bash's
};

constexpr std::array shell_limits{
    ShellLimit{RLIMIT_AS, 'v', kibibyte},    ShellLimit{RLIMIT_DATA, 'd', kibibyte},
    ShellLimit{RLIMIT_FSIZE, 'f', kibibyte}, ShellLimit{RLIMIT_STACK, 's', kibibyte},
    ShellLimit{RLIMIT_NOFILE, 'n', 1},       ShellLimit{RLIMIT_NPROC, 'u', 1},
    ShellLimit{RLIMIT_CPU, 't', 1}};

// A driver that is refused something seldom says so: it aborts, or uses a null pointer. So a limit is
// suspected unless it is at least this. Linux's defaults all are.
std::int64_t generous_limit(int resource, const ResourceUse& use) {
    constexpr std::int64_t always_suspected = std::numeric_limits<std::int64_t>::max();
    constexpr std::int64_t compiler_address_space = 4 * gibibyte;  // with its threads' stacks and arenas
    constexpr std::int64_t build_cache_file = 256 * mebibyte;
    constexpr std::int64_t usual_stack = 8 * mebibyte;
    constexpr std::int64_t usual_open_files = 1024;
    constexpr std::int64_t driver_threads = 1024;
    switch (resource) {
        case RLIMIT_AS:
        case RLIMIT_DATA:
            return std::max(use.address_space_bytes, compiler_address_space);
        case RLIMIT_FSIZE:
            return use.signal == SIGXFSZ ? always_suspected : build_cache_file;
        case RLIMIT_STACK:
            return usual_stack;
        case RLIMIT_NOFILE:
            return usual_open_files;
        case RLIMIT_NPROC:
            return use.tasks + driver_threads;
        default:  // CPU time, which only ever ends a process by these signals
            return use.signal == SIGXCPU || use.signal == SIGKILL ? always_suspected : 0;
    }
}

// The first number after the label in a process's status file.
std::optional<std::int64_t> status_number(const std::filesystem::path& process, std::string_view label) {
    std::ifstream status(process / "status");
    for (std::string word; status >> word;) {
        if (std::int64_t number = 0; word == label && status >> number) {
            return number;
        }
    }
    return std::nullopt;
}

}  // namespace

ResourceLimits resource_limits() {
    ResourceLimits limits;
    for (const ShellLimit& known : shell_limits) {
        if (rlimit limit{}; getrlimit(known.resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
            limits[known.resource] = limit.rlim_cur;
        }
    }
    return limits;
}

std::string limits_in_reach(const ResourceLimits& limits, const ResourceUse& use) {
    std::vector<std::string> options;
    for (const ShellLimit& known : shell_limits) {
        const auto limit = limits.find(known.resource);
        if (limit != limits.end() &&
            limit->second < static_cast<rlim_t>(generous_limit(known.resource, use))) {
            options.push_back(fmt::format("-{} {}", known.flag, limit->second / known.unit));
        }
    }
    return options.empty() ? "" : fmt::format("ulimit {}", fmt::join(options, " "));
}

std::int64_t peak_address_space_bytes(pid_t process) {
    return status_number(fmt::format("/proc/{}", process), "VmPeak:").value_or(0) * kibibyte;
}

std::int64_t tasks_of_user() {
    std::int64_t tasks = 0;
    std::error_code unreadable;
    for (const auto& process : std::filesystem::directory_iterator("/proc", unreadable)) {
        if (status_number(process, "Uid:") == getuid()) {
            tasks += status_number(process, "Threads:").value_or(0);
        }
    }
    return tasks;
}

}  // namespace tickproof
