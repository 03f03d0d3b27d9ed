#pragma once

#include <string>
#include <vector>

#include "model/finding.hpp"

namespace tickproof {

// Timings of one piece of work, in the order taken.
struct AuditedSeries {
    std::string subject;  // empty when it is the only one
    std::string unit;     // "ns", or empty when unknown
    std::vector<std::vector<double>> processes;
};

// Impossible values, level, warm-up class, spread, modes, outliers, stalls, changes of level, tick and
// replication. What there are too few samples for is `not_measured`. Takes n log n time. The figures' names
// repeat from one series to the next: audit() makes them unique.
Findings judge_series(const AuditedSeries& series);

// Whether this many files are enough.
Finding replication_finding(std::size_t processes);

}  // namespace tickproof
