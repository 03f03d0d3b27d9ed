#pragma once

#include "suite/suite.hpp"

namespace tickproof::suites::counters {

// The card's own counters, against a kernel that streams a known number of bytes.
Jobs gpu_jobs(const Planning& planning);
Findings gpu_findings(const Readings& readings);

}  // namespace tickproof::suites::counters
