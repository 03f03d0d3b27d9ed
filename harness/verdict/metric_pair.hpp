#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/judged_run.hpp"

namespace tickproof {

// One metric on one night of a device's history.
struct NightReading {
    std::size_t night = 0;  // its index there
    std::size_t setup = 0;  // rises with each new driver, kernel or firmware
    bool ordinary = false;  // the others are shown, and nothing is learnt from them
    bool after_baseline = false;
    std::span<const double> values;  // one from each process
};

// One metric as the runs of both sides have it.
struct MetricPair {
    struct Half {
        bool declared = false;                  // some run had the metric's suite
        bool lost = false;                      // some run had the suite, but not the metric
        std::vector<std::vector<double>> runs;  // of each run that measured it, one value a process
    };
    MetricRule rule;
    std::string unit;
    std::string work;  // of the first run that measured it
    Half baseline;
    Half candidate;
    bool on_cpu = false;  // the device is the host's own processor
    bool on_gpu = false;
    bool same_work = true;
    bool untrusted = false;            // it rests on events, and a side's event timer showed a fault
    std::vector<NightReading> nights;  // oldest first
    std::size_t baseline_nights = 1;

    bool comparable() const {
        return !baseline.runs.empty() && !candidate.runs.empty() && same_work && !untrusted;
    }
};

// Every metric that either side declares, in their order. Where events are untrusted, a gating metric hands
// its role to its host twin.
std::vector<MetricPair> pair_metrics(const Side& baseline, const Side& candidate);

bool was_busy(const JudgedRun& run);

// Null when there is none.
const MetricPair* find_pair(const std::vector<MetricPair>& pairs, const std::string& id);

}  // namespace tickproof
