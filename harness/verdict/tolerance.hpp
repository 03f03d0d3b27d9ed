#pragma once

#include "model/policy.hpp"
#include "verdict/metric_pair.hpp"

namespace tickproof {

// A change is tolerated when it is within the share or within the amount.
struct Tolerance {
    double share = 0;
    double amount = 0;  // in the metric's unit
};

// With an empty policy, the default for the metric on its kind of device.
Tolerance tolerance_of(const MetricPair& pair, const Policy& policy);

}  // namespace tickproof
