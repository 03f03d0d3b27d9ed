#pragma once

#include "timings.hpp"

namespace tickproof::suites::user {

// "4.2 µs ± 30 ns"
std::string show_estimate(const Estimate& time_ns);

// Each id is the last part alone. `subject` is for sentences: "blur at size 1,024".
Findings time_findings(const Readings& readings, const std::string& subject, const Timings& timings);
Finding warmup_finding(const std::string& subject, const Timings& timings);
Finding counters_finding(const std::string& subject, const Timings& timings);

}  // namespace tickproof::suites::user
