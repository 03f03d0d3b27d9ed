#pragma once

#include "timings.hpp"

namespace tickproof::suites::user {

// "4.20 µs ± 32 ns": with the digits that the interval can tell apart.
std::string show_estimate(const Estimate& time_ns);

// The kinds are already named. `subject` is for sentences: "blur at size 1,024".
Findings time_findings(const Readings& readings, const FindingKind& corrected_kind,
                       const FindingKind& raw_kind, const std::string& subject, const Timings& timings);
Finding warmup_finding(const FindingKind& kind, const std::string& subject, const Timings& timings);
Finding counters_finding(const Readings& readings, const FindingKind& kind, const std::string& subject,
                         const std::string& job);

}  // namespace tickproof::suites::user
