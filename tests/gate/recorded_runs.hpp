// Under each API, three quick runs of one driver on an NVIDIA H100, made minutes apart and shortened by
// trim.py.
#pragma once

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "compare/comparison.hpp"
#include "runs/judge/judge_run.hpp"
#include "runs/run_folder.hpp"
#include "suite/visits.hpp"

namespace tickproof::gate {

// gtest's own Test::Run hides the name inside a test.
using RawRun = tickproof::Run;

inline const RawRun& recorded(int index, const std::string& api = opencl_api) {
    static std::map<std::string, RawRun> runs;
    const std::string folder = RECORDED_RUNS "/" + api + "/" + std::to_string(index + 1);
    return runs.contains(folder) ? runs.at(folder) : runs[folder] = load_run(folder);
}

inline JudgedRun judged(const RawRun& run) {
    return {.source = run.manifest.started, .manifest = run.manifest, .judgement = judge_run(run)};
}

// One run, which is the hardest test.
inline const Side& baseline() {
    static const Side side{judged(recorded(0))};
    return side;
}

inline const RawRun& candidate() {
    return recorded(1);
}

inline Judgement verdict_on(const RawRun& run, const Policy& policy = {},
                            const ComparisonOptions& options = {}) {
    return compare(baseline(), {judged(run)}, policy, options);
}

// The pattern is of SUITE/CASE.
inline bool is_case(const Job& job, const std::string& pattern) {
    return fnmatch(pattern.c_str(), (job.suite + "/" + case_name(job)).c_str(), 0) == 0;
}

template <typename Edit>
RawRun with_trials(const std::string& pattern, Edit edit, RawRun run = candidate()) {
    for (Trial& trial : run.trials) {
        if (is_case(run.manifest.jobs.at(trial.job), pattern)) {
            edit(trial);
        }
    }
    return run;
}

inline RawRun without_case(const std::string& pattern, RawRun run = candidate()) {
    std::erase_if(run.trials,
                  [&](const Trial& trial) { return is_case(run.manifest.jobs.at(trial.job), pattern); });
    run.manifest.trials = run.trials.size();
    return run;
}

// Each plain memcpy that was timed beside a transfer takes so many times as long.
inline RawRun with_slower_host(std::int64_t factor, RawRun run) {
    for (Trial& trial : run.trials) {
        if (const auto copies = trial.series.find("host_copy_ns"); copies != trial.series.end()) {
            std::ranges::for_each(copies->second, [factor](std::int64_t& time_ns) { time_ns *= factor; });
        }
    }
    return run;
}

inline bool has_new_fault(const Judgement& verdict) {
    return std::ranges::any_of(verdict.changes,
                               [](const Change& change) { return change.fault && change.fails(); });
}

// It fails for a change whose id matches, and no edit has passed itself off as a fault.
inline testing::AssertionResult fails_for(const Judgement& verdict, const std::string& pattern) {
    const bool named = std::ranges::any_of(verdict.changes, [&](const Change& change) {
        return change.fails() && fnmatch(pattern.c_str(), change.id.c_str(), 0) == 0;
    });
    return verdict.result == Result::fail && named && !has_new_fault(verdict)
               ? testing::AssertionSuccess()
               : testing::AssertionFailure() << verdict.headline;
}

inline testing::AssertionResult has_result(const Judgement& verdict, Result result,
                                           const std::string& words = "") {
    return verdict.result == result && verdict.headline.find(words) != std::string::npos
               ? testing::AssertionSuccess()
               : testing::AssertionFailure() << verdict.headline;
}

}  // namespace tickproof::gate
