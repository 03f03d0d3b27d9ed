#pragma once

#include <span>

#include "compare/metric_pair.hpp"
#include "model/night.hpp"
#include "model/policy.hpp"

namespace tickproof {

// A failure that rests on statistics, where a new fault or a lost feature rests on proof.
inline bool is_slowdown(const Change& change) {
    return change.fails() && !change.fault && change.aspect != Aspect::finding;
}

struct ComparisonOptions {
    Design design = Design::apart;
    // The device's nights before the candidate, oldest first. They show the noise between nights, and a
    // metric that the recent ones together show beyond its tolerance is `worse` too.
    std::span<const Night> earlier;
    std::vector<std::string> suites;  // only these are compared; none means all
    bool upgrade = false;             // a pass needs the driver to have changed
    Doubts doubts;                    // that the caller has of the runs
    // Where the machine is at hand: how many of the candidate's last runs are reruns. See settle_changes().
    std::optional<std::size_t> reruns;
};

// Each side has a run or more.
Judgement compare(const Side& baseline, const Side& candidate, const Policy& policy,
                  const ComparisonOptions& options = {});

}  // namespace tickproof
