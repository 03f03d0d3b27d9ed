#pragma once

#include "verdict/movement.hpp"

namespace tickproof {

// A distance on the movement's scale.
double tolerance_of(const MetricPair& pair, const Movement& movement, const Policy& policy);

bool got_worse(const MetricRule& rule, const Movement& movement);

struct MetricChanges {
    Changes changes;  // one for each metric that gates, or that a side measured
    std::size_t compared = 0;
    std::vector<double> nights_learnt;  // for each of those whose noise was learnt, from how many nights
};

MetricChanges compare_metrics(const Side& baseline, const Side& candidate, const Policy& policy,
                              Design design, std::span<const Night> earlier);

}  // namespace tickproof
