#include "lab/nightly/confirmation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lab/nightly/night_verdicts.hpp"
#include "model/lookups.hpp"
#include "model/phrases.hpp"
#include "verdict/change_words.hpp"
#include "verdict/comparison.hpp"

namespace tickproof::nightly {
namespace {

// The clauses of the first run's suspicions, by what came of them.
struct Settled {
    std::vector<std::string> confirmed;
    std::vector<std::string> cleared;
    std::vector<std::string> open;
};

void settle(Change& change, const Changes& again, Settled& settled) {
    const std::string clause = movement_clause(change);
    const auto repeat = std::ranges::find_if(
        again, [&](const Change& other) { return other.id == change.id && !other.fault; });
    const Outcome outcome = repeat == again.end() ? Outcome::missing : repeat->outcome;
    if (outcome == Outcome::worse) {
        change.summary += " A rerun showed it again.";
        settled.confirmed.push_back(clause);
    } else if (outcome == Outcome::same) {
        change = *repeat;
        change.summary =
            fmt::format("Unconfirmed: {}, but in a rerun it was the same as the baseline.", clause);
        settled.cleared.push_back(clause);
    } else {
        change.outcome = Outcome::inconclusive;
        change.gating = true;
        change.summary = fmt::format("Unconfirmed: {}, and {}.", clause,
                                     outcome == Outcome::missing ? "no rerun has measured it"
                                                                 : "a rerun neither repeated nor cleared it");
        change.remedy = "Run the night again on an idle machine, and see the history page.";
        settled.open.push_back(clause);
    }
}

void adopt_new_faults(Judgement& comparison, const Judgement& again) {
    for (const Change& change : again.changes) {
        const auto same_fault = [&](const auto& other) { return other.id == change.id && other.fault; };
        const auto failed_already = [&](const Change& other) { return same_fault(other) && other.fails(); };
        if (!change.fault || !change.fails() || std::ranges::any_of(comparison.changes, failed_already)) {
            continue;
        }
        std::erase_if(comparison.changes, same_fault);
        std::erase_if(comparison.findings, same_fault);
        comparison.changes.push_back(change);
        comparison.changes.back().summary += " The rerun showed it.";
        std::ranges::copy_if(again.findings, std::back_inserter(comparison.findings), same_fault);
    }
}

Finding rerun_finding(const Settled& settled) {
    const std::size_t all = settled.confirmed.size() + settled.cleared.size() + settled.open.size();
    return {.id = "nightly/rerun",
            .verdict = settled.confirmed.size() == all ? Verdict::trusted : Verdict::limited,
            .value = static_cast<double>(settled.confirmed.size()),
            .unit = "regressions",
            .summary = fmt::format("Of {} suspected, a rerun confirmed {} and cleared {}.", all,
                                   settled.confirmed.size(), settled.cleared.size()),
            .key = true};
}

}  // namespace

std::vector<std::string> suspected_suites(const Judgement& comparison) {
    std::set<std::string> suites;
    for (const Change& change : comparison.changes) {
        if (is_slowdown(change)) {
            suites.insert(section_of(change.id));
        }
    }
    return {suites.begin(), suites.end()};
}

Judgement settle_suspicions(Judgement comparison, const Judgement& again, const Side& baseline,
                            const JudgedRun& run) {
    Settled settled;
    for (Change& change : comparison.changes) {
        if (is_slowdown(change)) {
            settle(change, again.changes, settled);
        }
    }
    adopt_new_faults(comparison, again);
    conclude_again(comparison, baseline, {run});
    add_night_finding(comparison, rerun_finding(settled));
    if (!settled.open.empty()) {
        comparison.headline += fmt::format(" Unconfirmed: {}.", name_a_few(settled.open));
    }
    if (!settled.cleared.empty()) {
        comparison.headline +=
            fmt::format(" Unconfirmed, and the same in a rerun: {}.", name_a_few(settled.cleared));
    }
    return comparison;
}

}  // namespace tickproof::nightly
