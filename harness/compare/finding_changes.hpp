#pragma once

#include "model/judged_run.hpp"

namespace tickproof {

// What changed that is neither a number nor a fault, in the suites that both sides ran: a case that the
// device no longer offers, a case or a finding that the candidate lost, and a finding that turned bad.
Changes compare_findings(const Side& baseline, const Side& candidate);

bool ran_suite(const JudgedRun& run, const std::string& suite);

}  // namespace tickproof
