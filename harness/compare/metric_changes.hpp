#pragma once

#include <limits>
#include <map>

#include "compare/metric_pair.hpp"
#include "model/policy.hpp"

namespace tickproof {

// What keeps a change from being decided, or from passing.
struct Obstacles {
    Doubts disturbances;
    // The least --tolerance that would settle it, as a share; infinite when none would.
    double tolerance_needed = std::numeric_limits<double>::infinity();
};

struct MetricChanges {
    Changes changes;                             // one for each metric that gates, or that a side measured
    std::map<std::string, Obstacles> obstacles;  // by id, of the undecided ones
    std::size_t compared = 0;
    std::vector<double> nights_learnt;    // for each of those whose noise was learnt, from how many nights
    std::vector<double> case_tolerances;  // the shares by which the cases' times may rise unsuspected
    double host_ratio = 1;                // see host_slowdown()
};

// Judges the pairs together, since the chance of a false alarm is shared among them. `clock_ratio` is the
// candidate's GPU clock over the baseline's.
MetricChanges compare_metrics(const std::vector<MetricPair>& pairs, const Policy& policy, Design design,
                              std::optional<double> clock_ratio);

}  // namespace tickproof
