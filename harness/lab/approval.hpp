#pragma once

#include <string>
#include <vector>

#include "store/lab/lab_store.hpp"

namespace tickproof {

// What is to become one device's baseline. With no nights, the device is to be retired.
struct Proposal {
    DeviceKey key;
    Nights nights;
};

struct Proposals {
    std::vector<Proposal> devices;
    std::vector<std::string> notices;
    std::vector<std::string> left_out;  // a sentence on each device that has nothing to approve
};

// Each path is a night of the store or something within one, or else runs from outside, which are imported.
// Throws Error, before it imports anything, if one is incomplete, pruned or damaged.
Proposals propose_runs(const LabStore& store, const std::vector<std::string>& paths);

// The latest whole night of each device that is not retired, unless that is in its baseline already.
Proposals propose_latest(const LabStore& store);

// Each name is HOST or HOST/DEVICE. Throws Error for one that the store does not know.
Proposals propose_retirement(const LabStore& store, const std::vector<std::string>& names);

// USER@HOST
std::string this_approver();

}  // namespace tickproof
