// Three quick runs of one driver on an NVIDIA H100, made minutes apart and shortened by trim.py.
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

inline const RawRun& recorded(std::size_t index) {
    static const std::array runs{load_run(RECORDED_RUNS "/1"), load_run(RECORDED_RUNS "/2"),
                                 load_run(RECORDED_RUNS "/3")};
    return runs.at(index);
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

// Says that a plain memcpy beside each transfer of pageable or mapped memory took that long.
inline RawRun with_host_copies(std::int64_t time_ns, RawRun run) {
    for (const char* pattern : {"overheads/transfer/*/pageable*", "overheads/transfer/*/mapped"}) {
        run = with_trials(
            pattern, [&](Trial& trial) { trial.series["host_copy_ns"] = std::vector(5, time_ns); },
            std::move(run));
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
