#pragma once

#include <string>
#include <vector>

#include "model/judged_run.hpp"

namespace tickproof {

// One metric as the runs of both sides have it.
struct MetricPair {
    struct Half {
        bool declared = false;                  // some run had the metric's suite
        bool lost = false;                      // some run had the suite, but not the metric
        std::vector<std::vector<double>> runs;  // of each run that measured it, one value a process
    };
    MetricRule rule;
    std::string unit;
    Half baseline;
    Half candidate;
    bool on_cpu = false;  // the device is the host's own processor
    bool same_work = true;
    bool untrusted = false;  // it rests on events, and a side's event timer showed a fault

    bool comparable() const {
        return !baseline.runs.empty() && !candidate.runs.empty() && same_work && !untrusted;
    }
};

// Every metric that either side declares, in their order. Where events are untrusted, a gating metric hands
// its role to its host twin.
std::vector<MetricPair> pair_metrics(const Side& baseline, const Side& candidate);

// Null when there is none.
const MetricPair* find_pair(const std::vector<MetricPair>& pairs, const std::string& id);

}  // namespace tickproof
