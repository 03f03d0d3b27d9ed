#pragma once

#include <string>
#include <vector>

#include "model/judged_run.hpp"

namespace tickproof {

// What differs between the sides besides the readings, and so what a change can be blamed on.
struct Circumstances {
    bool same_hardware = true;    // one machine and one device, on both sides and within each
    bool driver_changed = false;  // false too when that is unknown
    // Whether the driver, a library that it loads or the GPU's kernel module changed; empty when unknown.
    std::optional<bool> upgraded;
    std::vector<std::string> causes;  // what changed that can move a timing: "the driver", "the kernel"
    std::string blame;                // a clause for a failing comparison's headline
    std::vector<std::string> notices;
    Findings findings;  // ids under "sides/"
};

Circumstances compare_circumstances(const Side& baseline, const Side& candidate);

}  // namespace tickproof
