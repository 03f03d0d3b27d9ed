#include "compare/until_decided.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/evidence/reproduce.hpp"
#include "compare/headline.hpp"
#include "model/error.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"
#include "runner/worker_process.hpp"
#include "suite/suite.hpp"
#include "system/time.hpp"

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
    if (!runs_workloads(suites)) {
        plan = without_workloads(plan);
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

namespace {

const Change* repeat_of(const Change& change, const Changes& again) {
    const auto found = std::ranges::find_if(
        again, [&](const Change& other) { return other.id == change.id && !other.fault; });
    return found == again.end() ? nullptr : &*found;
}

void leave_unconfirmed(Change& change, const char* reason, Rerun rerun, Settled& settled) {
    const std::string clause = movement_clause(change);
    change.outcome = Outcome::inconclusive;
    change.required = true;
    change.rerun = rerun;
    change.summary = fmt::format("Unconfirmed: {}, {}.", clause, reason);
    change.remedy = "Measure again on an idle machine, or allow more time for reruns.";
    settled.open.push_back(clause);
}

void settle_regression(Change& change, const RerunChanges& again, Settled& settled) {
    const Change* repeat = repeat_of(change, again.of_all);
    const Change* in_whole = repeat_of(change, again.of_whole);
    const std::string clause = movement_clause(change);
    if (repeat == nullptr) {
        leave_unconfirmed(change, "and no rerun has measured it", Rerun::its_suite, settled);
    } else if (repeat->regressed() || (in_whole != nullptr && in_whole->regressed())) {
        change.summary += " A rerun showed it again.";
        change.rerun = Rerun::none;
        settled.confirmed.push_back(clause);
    } else if (in_whole != nullptr &&
               (in_whole->outcome == Outcome::same || in_whole->outcome == Outcome::better)) {
        change = *in_whole;
        change.of_a_case = false;  // so that it stays in the report
        change.summary =
            fmt::format("Unconfirmed: {}, but in a rerun it was the same as the baseline.", clause);
        settled.cleared.push_back(clause);
    } else if (repeat->outcome == Outcome::same || repeat->outcome == Outcome::better) {
        leave_unconfirmed(change, "but not in a rerun without the other suites", Rerun::every_suite, settled);
    } else {
        leave_unconfirmed(change, "and a rerun neither repeated nor cleared it",
                          repeat->undecided() ? Rerun::its_suite : Rerun::every_suite, settled);
    }
}

void settle(Change& change, const RerunChanges& again, Settled& settled) {
    if (change.fails()) {
        settle_regression(change, again, settled);
        return;
    }
    const Change* repeat = repeat_of(change, again.of_all);
    if (repeat != nullptr && change.blocks_a_pass()) {
        change = *repeat;
        change.summary += " That is from the reruns.";
        change.rerun = change.regressed() ? Rerun::none : change.rerun;
        settled.decided += change.undecided() ? 0 : 1;
    }
}

}  // namespace

Settled settle_changes(Changes& first, const RerunChanges& again) {
    Settled settled;
    for (Change& change : first) {
        if (change.rerun != Rerun::none && change.waiver.empty()) {
            settle(change, again, settled);
        }
    }
    // What only the reruns show needs a second one of them.
    for (const Change& late : again.of_all) {
        const auto own = std::ranges::find(first, late.id, &Change::id);
        if (!late.fails() || (own != first.end() && (own->fails() || own->blocks_a_pass()))) {
            continue;
        }
        Change& change = own == first.end() ? first.emplace_back(late) : * own = late;
        if (again.reruns == 1) {
            leave_unconfirmed(change, "but only in the rerun", Rerun::its_suite, settled);
        } else {
            change.rerun = Rerun::none;
        }
    }
    return settled;
}

Finding rerun_finding(const Settled& settled, std::size_t reruns) {
    const std::size_t all = settled.confirmed.size() + settled.cleared.size() + settled.open.size();
    return {.id = "nightly/rerun",
            .verdict = settled.confirmed.size() == all ? Grade::trusted : Grade::limited,
            .value = static_cast<double>(settled.confirmed.size()),
            .unit = "regressions",
            .summary = fmt::format(
                "{} confirmed {} of {}, cleared {}, and decided {}.",
                show_count(static_cast<std::int64_t>(reruns), "rerun"), settled.confirmed.size(),
                show_count(static_cast<std::int64_t>(all), "suspected regression"), settled.cleared.size(),
                show_count(static_cast<std::int64_t>(settled.decided), "other metric")),
            .key = true,
            .details = {{"reruns", static_cast<double>(reruns)}}};
}

std::vector<std::string> suites_to_rerun(const Judgement& comparison,
                                         const std::vector<std::string>& suites) {
    std::vector<std::string> wanted;
    std::ranges::copy_if(suites, std::back_inserter(wanted), [&](const std::string& suite) {
        return std::ranges::any_of(comparison.changes, [&](const Change& change) {
            return change.blocks_a_pass() &&
                   (change.rerun == Rerun::every_suite ||
                    (change.rerun == Rerun::its_suite && section_of(change.id) == suite));
        });
    });
    return wanted;
}

}  // namespace tickproof
