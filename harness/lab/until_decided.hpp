#pragma once

// How `run --baseline` and `nightly` reach a verdict, with the machine at hand.

#include <functional>
#include <optional>

#include "lab/sides.hpp"
#include "runner/prepare_run.hpp"
#include "system/derived_files.hpp"

namespace tickproof {

// Measures these suites again. Throws when it cannot.
using Remeasure = std::function<JudgedRun(const std::vector<std::string>& suites)>;

// Compares the candidate's one run, and adds reruns of what is undecided or suspected until all is decided or
// the time for reruns is spent. A rerun that has begun is finished. With no limit they get as long as the
// first run took; with 0 there is none, and a regression needs no confirming. `reached` is called with each
// verdict before the next rerun begins, so that nothing can lose it.
Judgement compare_until_decided(ComparedRuns& runs, const Policy& policy, std::optional<double> time_limit_s,
                                const Remeasure& remeasure, const std::function<void(Judgement&)>& reached,
                                const Log& log);

// The plan for a rerun of those suites; `number` counts the reruns from 1.
PlanOptions rerun_plan(PlanOptions plan, const std::vector<std::string>& suites, std::size_t number);

// The baseline's run whose sizes, tuning and inputs the candidate is to use: its newest whole one.
const JudgedRun& model_run(const Side& baseline);

}  // namespace tickproof
