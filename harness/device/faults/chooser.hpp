#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "device/faults/injection.hpp"
#include "stats/random.hpp"
#include "system/time.hpp"

namespace tickproof::faults {

// Counts the process's commands and decides which faults touch each. Thread-safe.
class Chooser {
public:
    explicit Chooser(std::span<const FaultSpec> faults) : faults_(faults), seen_(faults.size()) {}

    // `stamped`: the program can ask for its stamps. `launch`: how often its kernel object ran before.
    Decision decide(CommandType type, bool blocking, bool stamped, std::int64_t launch);

private:
    double extra_share(const FaultSpec& fault, std::int64_t launch);

    std::mutex mutex_;
    std::span<const FaultSpec> faults_;
    std::vector<std::int64_t> seen_;  // for each fault, the commands that it could have touched
    Random random_{static_cast<std::uint64_t>(host_now_ns())};  // processes must not share one pattern
};

}  // namespace tickproof::faults
