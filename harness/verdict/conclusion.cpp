#include "verdict/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "model/units.hpp"
#include "verdict/change_words.hpp"

namespace tickproof {
namespace {

using Clauses = std::vector<std::string>;

std::set<std::string> suites_of(const Side& side) {
    std::set<std::string> suites;
    for (const JudgedRun& run : side) {
        suites.insert(run.manifest.plan.suites.begin(), run.manifest.plan.suites.end());
    }
    return suites;
}

// Returns whether the sides have a suite in common.
bool note_unshared_suites(Judgement& judgement, const Side& baseline, const Side& candidate) {
    const std::set<std::string> before = suites_of(baseline);
    const std::set<std::string> after = suites_of(candidate);
    Clauses unshared;
    std::ranges::set_symmetric_difference(before, after, std::back_inserter(unshared));
    if (!unshared.empty()) {
        judgement.notices.push_back(fmt::format("Only what the sides share is compared; one side lacks {}.",
                                                fmt::join(unshared, ", ")));
    }
    return unshared.size() < before.size() + after.size();
}

bool measured_in(const Side& side, const std::string& suite) {
    return std::ranges::any_of(side, [&](const JudgedRun& run) {
        return std::ranges::any_of(run.judgement.findings, [&](const Finding& finding) {
            return finding.id.starts_with(suite + "/") && finding.verdict != Verdict::not_measured;
        });
    });
}

void doubt_empty_suites(Judgement& judgement, const Side& baseline, const Side& candidate) {
    for (const std::string& suite : suites_of(candidate)) {
        if (measured_in(baseline, suite) && !measured_in(candidate, suite)) {
            judgement.doubts.push_back({DoubtKind::measured_nothing, "the candidate's suite " + suite});
        }
    }
}

// Undecided after the correction for many metrics, yet beyond the tolerance by its own interval.
bool suspected(const Change& change) {
    return change.outcome == Outcome::inconclusive && change.interval && change.tolerance &&
           (change.interval->front() > 1 + *change.tolerance ||
            change.interval->back() < 1 / (1 + *change.tolerance));
}

template <typename Test>
std::int64_t count_of(const Changes& changes, Test test) {
    return std::ranges::count_if(changes, test);
}

std::string first_few(Clauses clauses, const char* separator) {
    constexpr std::size_t most = 3;
    if (clauses.size() > most) {
        clauses[most - 1] = fmt::format("and {} more", clauses.size() - most + 1);
        clauses.resize(most);
    }
    return fmt::format("{}", fmt::join(clauses, separator));
}

std::string failures_of(const Changes& changes) {
    Clauses clauses;
    for (const Change& change : changes) {
        if (!change.fails()) {
            continue;
        }
        const std::string clause =
            !change.fault ? movement_clause(change)
            : change.place == Place::timer
                ? fmt::format("the event timer has a new fault ({})", name_of(*change.fault))
                : fmt::format("there is a new fault in {} ({})", change.id, name_of(*change.fault));
        if (std::ranges::count(clauses, clause) == 0) {
            clauses.push_back(clause);
        }
    }
    return first_few(clauses, "; ");
}

void add_undecided(Doubts& doubts, const Changes& changes) {
    for (const auto& [outcome, words] : {std::pair(Outcome::missing, "the candidate lacks"),
                                         std::pair(Outcome::inconclusive, "the data cannot decide on")}) {
        Clauses labels;
        for (const Change& change : changes) {
            if (change.blocks_a_pass() && change.outcome == outcome) {
                labels.push_back(change.label);
            }
        }
        if (!labels.empty()) {
            doubts.push_back({DoubtKind::verbatim, fmt::format("{} {}", words, first_few(labels, ", "))});
        }
    }
}

// What did not decide the result, but must stay in sight.
void add_asides(Clauses& clauses, const Changes& changes) {
    const auto add = [&](std::int64_t count, std::string_view noun, std::string_view state) {
        if (count > 0) {
            clauses.push_back(fmt::format("{} {}", show_count(count, noun), state));
        }
    };
    const auto with = [&](bool fault, Outcome outcome) {
        return count_of(changes, [&](const Change& change) {
            return change.fault.has_value() == fault && change.outcome == outcome && !change.undecided();
        });
    };
    add(count_of(changes, [](const Change& change) { return !change.waiver.empty(); }), "change", "waived");
    add(with(true, Outcome::same), "known fault", "still there");
    add(with(true, Outcome::better), "fault", "cured");
    add(with(false, Outcome::better), "metric", "better");
    add(with(false, Outcome::missing), "other metric", "missing");
    add(count_of(changes,
                 [](const Change& change) { return change.gating && change.outcome == Outcome::appeared; }),
        "gating metric", "without a baseline");
    add(count_of(changes, suspected), "metric", "may have changed");
}

std::string passing_clause(const Changes& changes) {
    const std::int64_t shown = count_of(changes, [](const Change& change) {
        return change.gating && (change.outcome == Outcome::same || change.outcome == Outcome::better);
    });
    const bool waived =
        std::ranges::any_of(changes, [](const Change& change) { return !change.waiver.empty(); });
    return fmt::format("No new fault or regression{}; {}", waived ? " but what the policy waives" : "",
                       shown > 0 ? show_count(shown, "gating metric") + " the same or better"
                                 : "no gating metric was compared, so this does not vouch for speed");
}

}  // namespace

void conclude_comparison(Judgement& judgement, const Side& baseline, const Side& candidate,
                         const std::string& blame) {
    const Changes& changes = judgement.changes;
    if (!note_unshared_suites(judgement, baseline, candidate)) {
        judgement.doubts.push_back({DoubtKind::verbatim, "the sides have no suite in common"});
    }
    doubt_empty_suites(judgement, baseline, candidate);
    const std::int64_t gating = count_of(changes, std::mem_fn(&Change::gating));
    if (gating > 0 && gating == count_of(changes, [](const Change& change) {
                          return change.gating && change.outcome == Outcome::appeared;
                      })) {
        judgement.doubts.push_back({DoubtKind::verbatim, "the baseline has none of the gating metrics"});
    }
    Clauses clauses;
    if (std::ranges::any_of(changes, &Change::fails)) {
        judgement.result = Result::fail;
        judgement.headline = fmt::format("{} {}", as_sentence(failures_of(changes)), as_sentence(blame));
        for (const std::string& doubt : describe(judgement.doubts)) {
            judgement.notices.push_back(as_sentence(doubt));
        }
        return;
    }
    // A doubt about the runs themselves comes first, and is often why a metric is undecided.
    if (judgement.doubts.empty()) {
        add_undecided(judgement.doubts, changes);
    }
    judgement.result = judgement.doubts.empty() ? Result::pass : Result::inconclusive;
    clauses.push_back(judgement.doubts.empty()
                          ? passing_clause(changes)
                          : "No verdict: " + first_few(describe(judgement.doubts), "; "));
    add_asides(clauses, changes);
    judgement.headline = fmt::format("{}.", fmt::join(clauses, "; "));
}

}  // namespace tickproof
