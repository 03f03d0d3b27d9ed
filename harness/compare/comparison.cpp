#include "compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compare/about_sides.hpp"
#include "compare/change_figures.hpp"
#include "compare/change_groups.hpp"
#include "compare/circumstances.hpp"
#include "compare/disturbances.hpp"
#include "compare/fault_changes.hpp"
#include "compare/finding_changes.hpp"
#include "compare/headline.hpp"
#include "compare/method_findings.hpp"
#include "compare/metric_changes.hpp"
#include "compare/night_readings.hpp"
#include "compare/placement.hpp"
#include "compare/policy.hpp"
#include "compare/until_decided.hpp"
#include "model/device.hpp"
#include "model/finding.hpp"
#include "runs/judge/section_answers.hpp"

namespace tickproof {
namespace {

// Which ids a comparison speaks of. What belongs to no suite, such as telemetry, always counts.
class SuiteFilter {
public:
    SuiteFilter(const Side& baseline, const Side& candidate, std::span<const std::string> only) {
        if (!only.empty()) {
            left_out_ = suites_of(baseline);
            left_out_.merge(suites_of(candidate));
            std::ranges::for_each(only, [this](const std::string& suite) { left_out_.erase(suite); });
        }
    }

    bool leaves_out(const std::string& id) const { return left_out_.contains(section_of(id)); }

private:
    std::set<std::string> left_out_;
};

// All that noise can touch: everything but the faults. `host_ratio` stands where the runs cannot show it.
MetricChanges compare_readings(const Side& baseline, const Side& candidate, const Policy& policy,
                               const ComparisonOptions& options, const SuiteFilter& filter,
                               double host_ratio = 1) {
    std::vector<MetricPair> pairs = pair_metrics(baseline, candidate, options.design);
    if (options.design == Design::apart) {
        host_ratio = host_slowdown(pairs).value_or(host_ratio);
    }
    for (MetricPair& pair : pairs) {
        pair.slowdown_by_host = slowdown_by_host(pair, host_ratio);
    }
    const std::optional<double> clock_ratio = gpu_clock_ratio(baseline, candidate, pairs);
    const std::set<std::string> before = suites_of(baseline);
    const std::set<std::string> after = suites_of(candidate);
    // One doubt speaks for the rest of a suite that the candidate lacks.
    std::erase_if(pairs, [&](const MetricPair& pair) {
        const std::string suite = section_of(pair.rule.id);
        return filter.leaves_out(suite) ||
               (!pair.rule.gating && before.contains(suite) && !after.contains(suite));
    });
    attach_nights(pairs, baseline, candidate.front().manifest.plan.profile, options.earlier);
    MetricChanges result = compare_metrics(pairs, policy, options.design, clock_ratio);
    result.host_ratio = host_ratio;
    for (Change& change : compare_findings(baseline, candidate)) {
        if (filter.leaves_out(change.id)) {
            continue;
        }
        // A metric shares its id with its finding, and the graver change speaks for both.
        const auto metric = std::ranges::find(result.changes, change.id, &Change::id);
        if (metric == result.changes.end()) {
            result.changes.push_back(std::move(change));
        } else if (!metric->regressed() &&
                   (change.regressed() || (change.undecided() && !metric->undecided()))) {
            *metric = std::move(change);
        }
    }
    apply_waivers(policy, result.changes);
    return result;
}

Settled settle_by_reruns(MetricChanges& first, const Side& baseline, const Side& candidate,
                         const Policy& policy, const ComparisonOptions& options) {
    RerunChanges again{.reruns = options.reruns.value()};
    const auto compare_with = [&](const Side& reruns) {
        const std::set<std::string> suites = suites_of(reruns);
        const SuiteFilter filter(baseline, reruns, std::vector(suites.begin(), suites.end()));
        MetricChanges found =
            reruns.empty() ? MetricChanges{}
                           : compare_readings(baseline, reruns, policy, options, filter, first.host_ratio);
        // A finding that is sound again has no change of its own.
        for (const Change& change : first.changes) {
            if (change.aspect == Aspect::finding && suites.contains(section_of(change.id)) &&
                std::ranges::count(found.changes, change.id, &Change::id) == 0) {
                found.changes.push_back({.id = change.id,
                                         .label = change.id,
                                         .outcome = Outcome::same,
                                         .aspect = Aspect::finding,
                                         .summary = change.id + " is as in the baseline."});
            }
        }
        return found;
    };
    Side reruns(candidate.end() - static_cast<std::ptrdiff_t>(again.reruns), candidate.end());
    MetricChanges of_all = compare_with(reruns);
    again.of_all = std::move(of_all.changes);
    for (auto& [id, obstacles] : of_all.obstacles) {
        first.obstacles[id] = std::move(obstacles);
    }
    std::erase_if(reruns, [&](const JudgedRun& run) {
        return run.manifest.plan.suites != candidate.front().manifest.plan.suites;
    });
    again.of_whole = compare_with(reruns).changes;
    return settle_changes(first.changes, again);
}

// On other hardware, no timing says anything of the driver.
void withdraw_outcomes(Changes& changes) {
    for (Change& change : changes) {
        if (change.outcome == Outcome::worse || change.outcome == Outcome::better ||
            change.outcome == Outcome::same) {
            change.outcome = Outcome::inconclusive;
            change.remedy = "Measure both sides on one machine and device.";
        }
        change.rerun = Rerun::none;
    }
}

// Names the disturbances that keep changes undecided, and the tolerance that would pass, if one would.
void explain_obstacles(Judgement& judgement, const std::map<std::string, Obstacles>& obstacles) {
    double needed = 0;
    for (const Change& change : judgement.changes) {
        const auto found = obstacles.find(change.id);
        if (change.fails() || (change.blocks_a_pass() && (change.fault || found == obstacles.end()))) {
            needed = INFINITY;
        } else if (change.blocks_a_pass()) {
            needed = std::max(needed, found->second.tolerance_needed);
            for (const Doubt& doubt : found->second.disturbances) {
                if (std::ranges::count(judgement.doubts, doubt) == 0) {
                    judgement.doubts.push_back(doubt);
                }
            }
        }
    }
    for (Change& change : judgement.changes) {
        if (change.blocks_a_pass() && judgement.doubts.empty() && std::isfinite(needed)) {
            change.remedy +=
                fmt::format(" `--tolerance {0:.0f}` would pass, but lets every metric be {0:.0f}% worse.",
                            std::floor(100 * needed) + 1);
        }
    }
}

// Empty unless the user narrowed the comparison, or the runs themselves, to some of the built-in suites.
std::vector<std::string> chosen_suites(const Side& candidate, const ComparisonOptions& options) {
    const Plan& plan = candidate.front().manifest.plan;
    const bool built_in = std::ranges::none_of(
        plan.suites, [](const std::string& suite) { return registered<FileSuite>().contains(suite); });
    return options.suites.empty() && plan.suites_named && built_in ? plan.suites : options.suites;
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
                          !change.gating, change.ratio.has_value(), change.of_a_case,
                          change.ratio > 0 ? -std::abs(std::log(*change.ratio)) : 0);
    });
}

std::vector<const Judgement*> judgements_of(const Side& baseline, const Side& candidate) {
    std::vector<const Judgement*> all;
    for (const Side* side : {&baseline, &candidate}) {
        std::ranges::transform(*side, std::back_inserter(all),
                               [](const JudgedRun& run) { return &run.judgement; });
    }
    return all;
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

void report_reruns(Judgement& judgement, const Settled& settled, std::size_t reruns) {
    if (reruns > 0 || !settled.open.empty()) {
        judgement.sections.emplace_back("nightly", "How did the measuring go?");
        judgement.findings.push_back(rerun_finding(settled, reruns));
    }
    if (!settled.open.empty() && judgement.result != Result::fail) {
        judgement.headline += fmt::format(" Unconfirmed: {}.", name_a_few(settled.open));
    }
    if (!settled.cleared.empty()) {
        judgement.headline +=
            fmt::format(" Unconfirmed, and the same in a rerun: {}.", name_a_few(settled.cleared));
    }
}

}  // namespace

Judgement compare(const Side& baseline, const Side& candidate, const Policy& policy,
                  const ComparisonOptions& options) {
    for (const Side* side : {&baseline, &candidate}) {
        require_one_api(*side, candidate.front().manifest.device.api);
    }
    const Side first_runs(candidate.begin(),
                          candidate.end() - static_cast<std::ptrdiff_t>(options.reruns.value_or(0)));
    const Circumstances circumstances = compare_circumstances(baseline, first_runs);
    const SuiteFilter filter(baseline, candidate, options.suites);
    Judgement judgement{.title = "Comparison on " + candidate.front().judgement.title,
                        .about = about_sides(baseline, first_runs, options.design),
                        .notices = circumstances.notices,
                        .complete = all_complete(baseline) && all_complete(candidate),
                        .doubts = doubts_of_runs(baseline, candidate, circumstances, options),
                        .sections = {{"sides", "What differs between the sides?"},
                                     {"comparison", "How was it judged?"},
                                     {"policy", "Is the policy up to date?"}},
                        .facts = {{"Baseline", runs_of(baseline)}, {"Candidate", runs_of(candidate)}},
                        .changes = compare_faults(baseline, candidate)};
    if (options.design == Design::interleaved && candidate.front().manifest.device.kind == DeviceKind::gpu) {
        judgement.notices.emplace_back(
            "Only the user-mode drivers alternated. The kernel module and the GPU's firmware were not "
            "varied, so a full upgrade can change more.");
    }
    Changes& changes = judgement.changes;
    std::erase_if(changes, [&](const Change& change) { return filter.leaves_out(change.id); });
    std::erase_if(judgement.doubts, [&](const Doubt& doubt) { return filter.leaves_out(doubt.suite); });
    apply_waivers(policy, changes);

    MetricChanges readings = compare_readings(baseline, first_runs, policy, options, filter);
    if (!circumstances.same_hardware) {
        withdraw_outcomes(readings.changes);
    }
    const Settled settled = options.reruns && circumstances.same_hardware
                                ? settle_by_reruns(readings, baseline, candidate, policy, options)
                                : Settled{};
    changes.insert(changes.end(), readings.changes.begin(), readings.changes.end());
    explain_obstacles(judgement, readings.obstacles);
    sort_worst_first(changes);

    // In front, so that the page shows the ratios before the differences between the sides.
    judgement.findings = {noise_finding(baseline, first_runs, options.design, readings)};
    append(judgement.findings, case_findings(readings));
    // There are hundreds, so only those with something to say are listed.
    std::erase_if(changes, [](const Change& change) {
        return change.of_a_case && !change.regressed() && !change.undecided() &&
               change.outcome != Outcome::better;
    });
    judgement.change_groups = group_changes(changes, candidate);
    judgement.findings.front().figures =
        change_figures(changes, judgement.change_groups, baseline, candidate);
    append(judgement.findings, circumstances.findings);
    append(judgement.findings, judge_policy(policy, judgements_of(baseline, candidate), judgement));
    append(judgement.findings, candidate_faults(candidate, changes));
    offer_waivers(judgement, policy);
    conclude_comparison(
        judgement, {circumstances.blame, other_cases_clause(readings), chosen_suites(candidate, options)});
    report_reruns(judgement, settled, options.reruns.value_or(0));
    judgement.answers = {differences_answer(circumstances)};
    answer_sections(judgement);
    return judgement;
}

}  // namespace tickproof
