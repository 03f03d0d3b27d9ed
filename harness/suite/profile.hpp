#pragma once

#include <string>
#include <vector>

namespace tickproof {

// How hard a run looks.
struct Profile {
    std::string name;
    int processes = 0;      // how many workers repeat each case
    int effort = 1;         // multiplies a suite's samples and budgets; 1 in the quick profile
    double deadline_s = 0;  // the default for how long a worker may make no progress
};

const std::vector<Profile>& profiles();

// Throws Error for an unknown name.
const Profile& find_profile(const std::string& name);

}  // namespace tickproof
