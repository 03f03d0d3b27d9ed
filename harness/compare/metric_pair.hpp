#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/judged_run.hpp"

namespace tickproof {

// How the two sides of a comparison were measured.
enum class Design {
    apart,        // one after the other, so that whatever drifted between them looks like a change
    interleaved,  // one run a side, whose processes alternated in randomised pairs
    files,        // apart, and each value is from another tool's file of one process: see compare_files()
};

// One metric on one night of a device's history.
struct NightReading {
    std::size_t night = 0;  // its index there
    std::size_t setup = 0;  // rises with each new driver, kernel or firmware
    bool ordinary = false;  // the others are shown, and nothing is learnt from them
    bool after_baseline = false;
    std::vector<double> values;  // one from each process
};

// What discount_shared_cores() did to a side's times. Both are ratios of at least 1.
struct CoreDiscount {
    // Of their mean before to their mean after. The driver may be to blame for it, so it can block a pass.
    double removed = 1;
    // Of the second fastest process to the fastest third. That much rests on one process, so it proves no
    // change.
    double luck = 1;
};

// One metric as the runs of both sides have it.
struct MetricPair {
    struct Half {
        bool declared = false;                  // some run had the metric's suite
        bool lost = false;                      // some run had the suite, but not the metric
        bool voided = false;                    // it rests on events, and every run's timer showed a fault
        std::vector<std::vector<double>> runs;  // of each run that counts, one value a process
        // Where every run was disturbed: by what, and the largest ratio by which that can have worsened it.
        std::optional<DisturbanceKind> disturbance;
        double most_slowdown = 1;
        CoreDiscount discount;
        double after_user_events = 0;  // as in Metric, on average over its runs
    };

    MetricRule rule;
    std::string unit;
    std::string work;  // of the first run that measured it
    Half baseline;
    Half candidate;
    DeviceKind device = DeviceKind::other;
    bool same_work = true;
    double size_ratio = 1;        // by which the candidate's other amount of work can have changed its time
    double host_copy_ratio = 1;   // of the candidate's plain memcpy to the baseline's
    double slowdown_by_host = 1;  // the ratio that a slower host can explain
    bool days_apart = false;
    double pool_noise = 0;             // see pool_noise()
    std::vector<NightReading> nights;  // oldest first
    std::size_t baseline_nights = 1;

    bool judged() const { return rule.part_of.empty() && !rule.driver_free; }
    bool comparable() const { return !baseline.runs.empty() && !candidate.runs.empty() && same_work; }
};

// Every metric of either side, in their order. A side counts by its runs that are fit for the metric, where
// it has any: a run is unfit when its event timer showed a fault, when it was disturbed, or when its
// calibration chose another size. Where a side has no sound event time, a gating metric hands its role to its
// host twin.
std::vector<MetricPair> pair_metrics(const Side& baseline, const Side& candidate,
                                     Design design = Design::apart);

// Null when there is none.
const MetricPair* find_pair(const std::vector<MetricPair>& pairs, const std::string& id);

}  // namespace tickproof
