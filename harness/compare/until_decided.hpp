// How `run --baseline` and `nightly` reach a verdict, with the machine at hand.
#pragma once

#include <functional>
#include <optional>

#include "compare/sides.hpp"
#include "model/judged_run.hpp"
#include "runner/prepare_run.hpp"
#include "system/files.hpp"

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

// What one run leaves open, more runs decide. The first run chose what is measured again, so its own readings
// of that are biased, and only the reruns count.

// The clauses of the first run's regressions, by what came of them.
struct Settled {
    std::vector<std::string> confirmed;
    std::vector<std::string> cleared;
    std::vector<std::string> open;
    std::size_t decided = 0;  // of the changes that the first run left undecided
};

// The changes that the reruns show together.
struct RerunChanges {
    Changes of_all;
    Changes of_whole;  // of those that had every suite
    std::size_t reruns = 0;
};

// A regression fails only once a rerun shows it again. It is cleared only by a rerun of every suite, since a
// driver may slow down only after other work.
Settled settle_changes(Changes& first, const RerunChanges& again);

Finding rerun_finding(const Settled& settled, std::size_t reruns);

// Which of `suites` to measure again; none when a rerun could not change the result.
std::vector<std::string> suites_to_rerun(const Judgement& comparison, const std::vector<std::string>& suites);

}  // namespace tickproof
