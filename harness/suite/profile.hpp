#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace tickproof {

// How hard a run looks.
struct Profile {
    std::string name;
    int processes = 0;      // how many workers repeat each case
    int effort = 1;         // multiplies a suite's samples and budgets; 1 in the quick profile
    double deadline_s = 0;  // the default for how long a worker may make no progress

    // 0 leaves the case out.
    std::int64_t ageing_ns = 0;      // how long one context is kept launching
    std::int64_t long_queue_ns = 0;  // how much work is queued before one wait

    // For a suite that adds no processes in a longer profile, and so needs more samples instead.
    int lone_effort() const { return std::max(1, effort * processes / 12); }
};

const std::vector<Profile>& profiles();

// Throws Error for an unknown name.
const Profile& find_profile(const std::string& name);

}  // namespace tickproof
