// What comparisons read of every case, whatever its suite makes of it. So a new case is protected unasked.
#pragma once

#include <string>

#include "suite/suite.hpp"

namespace tickproof {

// SUITE/cases/NAME. The visits of a case share it.
std::string case_id(const Job& job);

// Why the times of the case, or of that part of it, are not compared; empty when they are.
std::string exemption_of(const Job& job, const std::string& part = {});

// Adds the status of each of the suite's cases, and the median and the mean of each timed part.
void judge_cases(const Run& run, const Suite& suite, const Readings& readings, Judgement& judgement);

// The suite's metrics, from its findings. One that was not measured stays in the list, without values, so
// that a comparison sees it go missing.
Metrics declared_metrics(const Suite& suite, const Findings& findings, const std::string& api = opencl_api);

}  // namespace tickproof
