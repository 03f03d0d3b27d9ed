#include "verdict/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "model/units.hpp"
#include "verdict/change_figures.hpp"
#include "verdict/change_words.hpp"
#include "verdict/circumstances.hpp"
#include "verdict/conclusion.hpp"
#include "verdict/fault_changes.hpp"
#include "verdict/file_noise.hpp"
#include "verdict/metric_changes.hpp"
#include "verdict/movement.hpp"
#include "verdict/policy.hpp"

namespace tickproof {
namespace {

// Where a side has quiet runs, its speed is theirs. The faults of every run count.
Side runs_to_time(const Side& side, std::vector<std::string>& notices) {
    if (std::ranges::all_of(side, was_busy)) {
        return side;
    }
    Side quiet;
    for (const JudgedRun& run : side) {
        if (was_busy(run)) {
            notices.push_back(
                fmt::format("The timings of {} are left out, since the machine was busy.", run.source));
        } else {
            quiet.push_back(run);
        }
    }
    return quiet;
}

// For when something other than the candidate may be behind the outcome.
void withdraw(Changes& changes, Outcome outcome, const std::string& remedy) {
    for (Change& change : changes) {
        if (!change.fault && change.outcome == outcome) {
            change.outcome = Outcome::inconclusive;
            change.remedy = remedy;
        }
    }
}

// Load only slows a side down, so it casts doubt on one direction; interleaved, it slows both alike.
void discount_load(Judgement& judgement, const Side& side, const char* name, Outcome it_can_feign,
                   Design design) {
    if (!was_busy(side.front())) {
        return;
    }
    judgement.doubts.push_back(
        {DoubtKind::verbatim, fmt::format("the machine was busy during the {}", name)});
    if (design == Design::apart) {
        withdraw(judgement.changes, it_can_feign,
                 fmt::format("Measure the {} again on an idle machine.", name));
    }
}

// What the baseline failed to measure matters only where a gating metric needs it.
void inherit_doubts(Judgement& judgement, const Side& baseline, const Side& candidate) {
    for (const JudgedRun& run : baseline) {
        if (!run.judgement.complete) {
            judgement.doubts.push_back({DoubtKind::incomplete, "the run " + run.source});
            judgement.complete = false;
        }
    }
    for (const JudgedRun& run : candidate) {
        for (const Doubt& doubt : run.judgement.doubts) {
            judgement.doubts.push_back({doubt.kind, doubt.subject, run.source});
        }
        judgement.complete = judgement.complete && run.judgement.complete;
    }
}

void doubt_files(Judgement& judgement, const Side& baseline, const Side& candidate) {
    const std::size_t before = processes_in(baseline);
    const std::size_t after = processes_in(candidate);
    if (before == 0 || after == 0) {
        judgement.doubts.push_back(
            {DoubtKind::measured_nothing, after == 0 ? "the candidate" : "the baseline"});
    } else if (before == 1 && after == 1) {
        judgement.doubts.push_back({DoubtKind::one_file_a_side, files_lacking(1, 1)});
    }
}

void sort_worst_first(Changes& changes) {
    std::ranges::stable_sort(changes, {}, [](const Change& change) {
        const std::array urgencies{change.fails(),
                                   change.blocks_a_pass(),
                                   change.regressed() || change.undecided(),
                                   change.fault.has_value(),
                                   change.outcome == Outcome::missing,
                                   change.outcome == Outcome::better,
                                   change.gating,
                                   change.outcome == Outcome::inconclusive};
        return std::tuple(std::ranges::find(urgencies, true) - urgencies.begin(), !change.fault,
                          !change.gating, change.ratio > 0 ? -std::abs(std::log(*change.ratio)) : 0);
    });
}

Finding noise_finding(const Side& baseline, const Side& candidate, Design design) {
    if (design == Design::files) {
        return file_noise_finding(baseline, candidate);
    }
    // Fewer tell too little about how runs differ to add much to the allowance.
    constexpr std::size_t enough_runs = 3;
    Finding finding{.id = "comparison/noise",
                    .value = static_cast<double>(baseline.size() + candidate.size()),
                    .unit = "runs"};
    const std::string allowance = fmt::format("{} times their processes' standard deviation", run_allowance);
    if (design == Design::interleaved) {
        finding.summary = "The sides alternated in random order, so drift touched both alike.";
    } else if (std::max(baseline.size(), candidate.size()) >= enough_runs) {
        finding.summary = fmt::format("The noise between runs was learnt from {} runs, and is at least {}.",
                                      baseline.size() + candidate.size(), allowance);
    } else {
        finding.verdict = Verdict::limited;
        finding.summary = fmt::format(
            "Too few runs show how runs differ, so the intervals are widened by an allowance of {}.",
            allowance);
        finding.remedy = "Give three baseline runs or more, best made on different days.";
    }
    return finding;
}

Finding night_noise_finding(const MetricChanges& metrics) {
    // With fewer, what is unknown about the noise widens the intervals by a third or more.
    constexpr double enough_nights = 20;
    const double nights = maximum(metrics.nights_learnt);
    const std::size_t others = metrics.compared - metrics.nights_learnt.size();
    return {.id = "comparison/noise",
            .verdict = nights < enough_nights ? Verdict::limited : Verdict::trusted,
            .value = nights,
            .unit = "nights",
            .summary = fmt::format(
                "The noise between nights was learnt from {} earlier nights{}.", nights,
                others == 0 ? ""
                            : fmt::format("; the stated allowance serves for {} with too few",
                                          show_count(static_cast<std::int64_t>(others), "metric"))),
            .remedy = nights < enough_nights ? "The intervals narrow as nights accumulate." : ""};
}

std::vector<std::string> ids_of(const Side& baseline, const Side& candidate) {
    std::vector<std::string> ids;
    for (const Side* side : {&baseline, &candidate}) {
        for (const JudgedRun& run : *side) {
            std::ranges::transform(run.judgement.findings, std::back_inserter(ids), &Finding::id);
            std::ranges::transform(run.judgement.metrics, std::back_inserter(ids),
                                   [](const Metric& metric) { return metric.rule.id; });
        }
    }
    return ids;
}

Facts runs_of(const Side& side) {
    Facts facts;
    for (const JudgedRun& run : side) {
        const Manifest& manifest = run.manifest;
        std::vector<std::string> words{manifest.started, manifest.plan.profile,
                                       manifest.device.driver_version};
        std::erase(words, "");
        facts.emplace_back(run.source, fmt::format("{}", fmt::join(words, ", ")));
    }
    return facts;
}

}  // namespace

Judgement compare(const Side& baseline, const Side& candidate, const Policy& policy, Design design,
                  std::span<const Night> earlier) {
    Circumstances circumstances = compare_circumstances(baseline, candidate);
    Judgement judgement{.title = "Comparison on " + candidate.front().judgement.title,
                        .notices = circumstances.notices,
                        .sections = {{"sides", "What differs between the sides?"},
                                     {"comparison", "How was it judged?"},
                                     {"policy", "Is the policy up to date?"}},
                        .facts = {{"Baseline", runs_of(baseline)}, {"Candidate", runs_of(candidate)}},
                        .findings = circumstances.findings,
                        .changes = compare_faults(baseline, candidate)};
    Changes& changes = judgement.changes;
    const Side timed_before = runs_to_time(baseline, judgement.notices);
    const Side timed_after = runs_to_time(candidate, judgement.notices);
    MetricChanges metrics = compare_metrics(timed_before, timed_after, policy, design, earlier);
    std::ranges::move(metrics.changes, std::back_inserter(changes));

    if (!circumstances.same_hardware) {
        judgement.doubts.push_back({DoubtKind::other_hardware});
        for (const Outcome outcome : {Outcome::worse, Outcome::better, Outcome::same}) {
            withdraw(changes, outcome, "Measure both sides on one machine and device.");
        }
    }
    inherit_doubts(judgement, baseline, candidate);
    if (design == Design::files) {
        doubt_files(judgement, baseline, candidate);
    }
    discount_load(judgement, timed_before, "baseline", Outcome::better, design);
    discount_load(judgement, timed_after, "candidate", Outcome::worse, design);

    apply_waivers(policy, changes);
    sort_worst_first(changes);
    // In front, so that the page shows the ratios before the differences between the sides.
    Finding& noise = *judgement.findings.insert(judgement.findings.begin(),
                                                metrics.nights_learnt.empty()
                                                    ? noise_finding(timed_before, timed_after, design)
                                                    : night_noise_finding(metrics));
    noise.figures = change_figures(changes, timed_before, timed_after);
    append(judgement.findings, judge_policy(policy, changes, ids_of(baseline, candidate)));
    append(judgement.findings, candidate_faults(candidate, changes));
    conclude_comparison(judgement, baseline, candidate, circumstances.blame);
    return judgement;
}

void conclude_again(Judgement& comparison, const Side& baseline, const Side& candidate) {
    // A failure shows its doubts as notices.
    for (const std::string& doubt : describe(comparison.doubts)) {
        std::erase(comparison.notices, as_sentence(doubt));
    }
    sort_worst_first(comparison.changes);
    std::vector<std::string> already_noted;
    comparison.findings.front().figures = change_figures(
        comparison.changes, runs_to_time(baseline, already_noted), runs_to_time(candidate, already_noted));
    conclude_comparison(comparison, baseline, candidate, compare_circumstances(baseline, candidate).blame);
    std::set<std::string> seen;
    std::erase_if(comparison.notices, [&](const std::string& line) { return !seen.insert(line).second; });
    std::erase_if(comparison.doubts,
                  [&](const Doubt& doubt) { return !seen.insert(describe(doubt)).second; });
}

}  // namespace tickproof
