#pragma once

#include <string>

#include "judge/events/stamp_audit.hpp"
#include "model/finding.hpp"
#include "model/run.hpp"

namespace tickproof {

// What every suite is judged on: its events' stamps, its answers, crashes, hangs and the driver's output.
// Ids are without the suite's name.
Findings judge_trial_health(const Run& run, const std::string& suite, const StampAudit& audit);

// The scopes in which those faults would have shown.
FaultChecks trial_checks(const Run& run, const StampAudit& audit);

// Trials that failed, or stopped for no known reason.
Doubts trial_doubts(const Run& run);

}  // namespace tickproof
