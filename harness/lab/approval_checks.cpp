#include "lab/approval_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lab/sides.hpp"
#include "model/error.hpp"
#include "model/lookups.hpp"
#include "model/phrases.hpp"
#include "suite/profile.hpp"
#include "verdict/comparison.hpp"

namespace tickproof {
namespace {

// Slow readings in a baseline would excuse a slow driver on every later night.
std::vector<std::string> disturbances_of(const Judgement& run) {
    std::vector<std::string> clauses;
    for (const auto& [id, clause] : {std::pair("load/busy", "the machine was busy"),
                                     std::pair("telemetry/throttled", "the GPU was throttled")}) {
        const Finding* finding = find_finding(run.findings, id);
        if (finding != nullptr && finding->verdict == Verdict::limited) {
            clauses.emplace_back(clause);
        }
    }
    return clauses;
}

// A night's summary lacks the times of its cases, and serves only where its readings are gone.
Side judged_again(Side runs) {
    for (JudgedRun& run : runs) {
        std::vector<std::string> notices;
        try {
            run = load_judged_runs(run.source, notices).front();
        } catch (const Error&) {
            continue;
        }
    }
    return runs;
}

// What later nights can be compared in.
struct Coverage {
    std::set<std::string> suites;
    std::set<std::string> events;
    std::set<std::string> gating_metrics;
    std::ptrdiff_t profile = 0;  // the longest, by its place among profiles()

    void add(const JudgedRun& run) {
        const Plan& plan = run.manifest.plan;
        suites.insert(plan.suites.begin(), plan.suites.end());
        events.insert(plan.events.begin(), plan.events.end());
        for (const Metric& metric : run.judgement.metrics) {
            if (metric.rule.gating && !metric.values.empty()) {
                gating_metrics.insert(metric.rule.id);
            }
        }
        if (const auto found = std::ranges::find(profiles(), plan.profile, &Profile::name);
            found != profiles().end()) {
            profile = std::max(profile, found - profiles().begin());
        }
    }
};

std::vector<std::string> coverage_lost(const Coverage& before, const Coverage& after) {
    std::vector<std::string> clauses;
    const auto note = [&](const char* noun, const std::set<std::string>& had,
                          const std::set<std::string>& has) {
        std::vector<std::string> lost;
        std::ranges::set_difference(had, has, std::back_inserter(lost));
        if (!lost.empty()) {
            clauses.push_back(fmt::format("it is narrower than the baseline, without the {}{} {}", noun,
                                          lost.size() > 1 ? "s" : "", name_a_few(lost)));
        }
    };
    note("suite", before.suites, after.suites);
    note("event", before.events, after.events);
    std::set<std::string> metrics = before.gating_metrics;
    std::erase_if(metrics, [&](const std::string& id) {
        return before.suites.contains(section_of(id)) && !after.suites.contains(section_of(id));
    });
    note("gating metric", metrics, after.gating_metrics);
    if (after.profile < before.profile) {
        clauses.push_back(fmt::format("it is narrower than the baseline, with the profile {} in place of {}",
                                      profiles().at(after.profile).name, profiles().at(before.profile).name));
    }
    return clauses;
}

}  // namespace

std::vector<std::string> objections_to(const Nights& nights, const Side& baseline) {
    std::vector<std::string> clauses;
    Coverage after;
    for (const Night& night : nights) {
        for (const std::string& disturbance : disturbances_of(night.summary.judgement)) {
            clauses.push_back(fmt::format("{} during {}", disturbance, night.id));
        }
        if (!night.confirms.empty() && std::ranges::count(nights, night.confirms, &Night::id) == 0) {
            clauses.push_back(
                fmt::format("{} is only a confirming rerun of the night {}", night.id, night.confirms));
        }
        after.add(night.summary);
    }
    Coverage before;
    for (const JudgedRun& run : baseline) {
        before.add(run);
    }
    std::ranges::move(coverage_lost(before, after), std::back_inserter(clauses));
    return clauses;
}

std::vector<AcceptedSlowdown> slowdowns_of(const Nights& nights, const Side& baseline, const Policy& policy,
                                           std::span<const Night> earlier) {
    if (baseline.empty() || nights.empty()) {
        return {};
    }
    Side runs;
    for (const Night& night : nights) {
        runs.push_back(night.summary);
    }
    std::vector<AcceptedSlowdown> slowdowns;
    for (const Change& change :
         compare(judged_again(baseline), judged_again(runs), policy, {.earlier = earlier}).changes) {
        if (change.regressed() && !change.fault) {
            slowdowns.push_back({change.id, change.summary});
        }
    }
    return slowdowns;
}

}  // namespace tickproof
