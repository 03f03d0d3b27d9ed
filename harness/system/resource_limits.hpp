#pragma once

// The user's own resource limits, which can kill a sound driver.

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>

namespace tickproof {

// The soft limits of this process, which its children inherit, by RLIMIT_ number. Only those that are set.
using ResourceLimits = std::map<int, rlim_t>;
ResourceLimits resource_limits();

// What is known of a child that failed.
struct ResourceUse {
    std::int64_t address_space_bytes = 0;  // the most that it may have asked for
    std::int64_t tasks = 0;                // the user's threads, which a limit on processes counts
    int signal = 0;                        // that ended it
};

// The limits that may have stopped it, as the shell sets them: "ulimit -v 900000". Empty if all are generous.
std::string limits_in_reach(const ResourceLimits& limits, const ResourceUse& use);

// Zero where the kernel does not say.
std::int64_t peak_address_space_bytes(pid_t process);
std::int64_t tasks_of_user();

}  // namespace tickproof
