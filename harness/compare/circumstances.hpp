#pragma once

#include <set>
#include <string>
#include <vector>

#include "compare/comparison.hpp"
#include "model/judged_run.hpp"

namespace tickproof {

// What differs between the sides besides the readings, and so what a change can be blamed on.
struct Circumstances {
    bool same_hardware = true;    // one machine and one device, on both sides and within each
    bool driver_changed = false;  // false too when that is unknown
    bool edited = false;          // a kernel of the user's own
    // Whether the driver, a library that it loads or the GPU's kernel module changed; empty when unknown.
    std::optional<bool> upgraded;
    std::vector<std::string> causes;  // what changed that can move a timing: "the driver", "the kernel"
    std::string blame;                // a clause for a failing comparison's headline
    std::vector<std::string> notices;
    Findings findings;  // ids under "sides/"
};

Circumstances compare_circumstances(const Side& baseline, const Side& candidate);

// Why these runs could not pass, whatever their readings show.
Doubts doubts_of_runs(const Side& baseline, const Side& candidate, const Circumstances& circumstances,
                      const ComparisonOptions& options);

std::set<std::string> suites_of(const Side& side);
bool all_complete(const Side& side);

// Throws Error for a run under another API.
void require_one_api(const Side& side, const std::string& api);

}  // namespace tickproof
