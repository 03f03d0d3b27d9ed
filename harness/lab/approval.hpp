#pragma once

#include <string>
#include <vector>

#include "lab/store/lab_store.hpp"
#include "model/policy.hpp"

namespace tickproof {

// What is to become one device's baseline. With no nights, the device is to be retired.
struct Proposal {
    DeviceKey key;
    Nights nights;
    std::vector<AcceptedSlowdown> slowdowns;
    std::vector<std::string> forced;  // the objections that were overridden
};

struct Proposals {
    std::vector<Proposal> devices;
    std::vector<std::string> notices;
    std::vector<std::string> left_out;  // for each device that is not approved, the reason and the remedy
};

struct ApprovalRules {
    Policy policy;       // says what counts as a slowdown
    bool force = false;  // overrides objections_to()
};

// Each path is a night of the store or something within one, or else runs from outside, which are imported.
// Throws Error, before it writes anything, if one is incomplete, pruned, damaged or objected to.
Proposals propose_runs(const LabStore& store, const std::vector<std::string>& paths,
                       const ApprovalRules& rules);

// The latest whole night of each device that is not retired, unless that is in its baseline already. `names`
// are as below; with none, every machine counts, but of failed nights only this machine's.
Proposals propose_latest(const LabStore& store, const std::vector<std::string>& names,
                         const ApprovalRules& rules);

// Each name is HOST, HOST/DEVICE or a list of hosts as Slurm spells it. Throws Error for one that the store
// does not know.
Proposals propose_retirement(const LabStore& store, const std::vector<std::string>& names);

// What slowed the run, as clauses. Slow readings in a baseline would excuse a slow driver on every later
// night.
std::vector<std::string> disturbances_of(const Judgement& run);

// USER@HOST
std::string this_approver();

}  // namespace tickproof
