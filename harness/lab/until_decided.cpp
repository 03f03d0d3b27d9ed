#include "lab/until_decided.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/units.hpp"
#include "runner/worker_process.hpp"
#include "suite/file_suite.hpp"
#include "system/host_time.hpp"
#include "verdict/reruns.hpp"

namespace tickproof {
namespace {

// Each look at the data is one more chance of a wrong answer.
constexpr std::size_t most_reruns = 4;
// For a first run of one short suite.
constexpr double least_default_limit_s = 30;

// A verdict that has failed needs only its other regressions confirmed, and one that a doubt about the runs
// themselves keeps from passing can gain only a failure.
bool worth_a_rerun(const Judgement& verdict, const ComparedRuns& runs) {
    const bool sound =
        std::ranges::all_of(runs.candidate, [](const JudgedRun& run) { return run.judgement.complete; });
    return sound && *runs.reruns < (verdict.result == Result::fail ? 1 : most_reruns);
}

}  // namespace

Judgement compare_until_decided(ComparedRuns& runs, const Policy& policy, std::optional<double> time_limit_s,
                                const Remeasure& remeasure, const std::function<void(Judgement&)>& reached,
                                const Log& log) {
    const Manifest& first = runs.candidate.front().manifest;
    const std::vector<std::string> all_suites = first.plan.suites;
    const double limit_s = time_limit_s.value_or(std::max(first.duration_s, least_default_limit_s));
    runs.reruns = limit_s > 0 ? std::optional<std::size_t>(0) : std::nullopt;
    const std::int64_t begin_ns = host_now_ns();
    for (;; ++*runs.reruns) {
        Judgement verdict = compare_runs(runs, policy);
        const std::vector<std::string> suites = suites_to_rerun(verdict, all_suites);
        const bool in_time =
            runs.reruns &&
            (*runs.reruns == 0 || static_cast<double>(host_now_ns() - begin_ns) < limit_s * second);
        const std::string so_far = verdict.headline;
        const bool again = !suites.empty() && in_time && worth_a_rerun(verdict, runs);
        reached(verdict);
        if (!again) {
            return verdict;
        }
        log(fmt::format("{} Measuring again: {}.", so_far, fmt::join(suites, ", ")));
        try {
            runs.candidate.push_back(remeasure(suites));
            continue;
        } catch (const Error& error) {
            verdict.notices.push_back("There was no rerun: " + error.in_full());
        } catch (const std::exception& failure) {
            verdict.notices.push_back(fmt::format("There was no rerun: {}.", failure.what()));
        } catch (const Interrupted&) {
            verdict.complete = false;
            verdict.notices.emplace_back("It was stopped before the rerun.");
        }
        return verdict;
    }
}

PlanOptions rerun_plan(PlanOptions plan, const std::vector<std::string>& suites, std::size_t number) {
    plan.suites = suites;
    if (std::ranges::none_of(
            suites, [](const std::string& suite) { return registered<FileSuite>().contains(suite); })) {
        plan.workload.clear();
    }
    // With the same order of trials, a rerun would repeat whatever that order caused.
    if (plan.seed) {
        *plan.seed += number;
    }
    return plan;
}

const JudgedRun& model_run(const Side& baseline) {
    return *std::ranges::max_element(baseline, {}, [](const JudgedRun& run) {
        return std::tuple(run.manifest.complete, run.manifest.plan.suites.size(), run.manifest.started);
    });
}

}  // namespace tickproof
