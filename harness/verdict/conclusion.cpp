#include "verdict/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "model/units.hpp"
#include "verdict/change_words.hpp"

namespace tickproof {
namespace {

using Clauses = std::vector<std::string>;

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

Clauses undecided_of(const Changes& changes) {
    Clauses clauses;
    for (const auto& [outcome, words] : {std::pair(Outcome::missing, "the candidate lacks"),
                                         std::pair(Outcome::appeared, "the baseline lacks"),
                                         std::pair(Outcome::inconclusive, "the data cannot decide on")}) {
        Clauses labels;
        for (const Change& change : changes) {
            if (change.blocks_a_pass() && change.outcome == outcome) {
                labels.push_back(change.label);
            }
        }
        if (!labels.empty()) {
            clauses.push_back(fmt::format("{} {}", words, first_few(labels, ", ")));
        }
    }
    return clauses;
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
            return change.fault.has_value() == fault && change.outcome == outcome && !change.undecided() &&
                   !change.of_a_case;
        });
    };
    add(count_of(changes, [](const Change& change) { return !change.waiver.empty(); }), "change", "waived");
    add(with(true, Outcome::same), "known fault", "still there");
    add(with(true, Outcome::better), "fault", "cured");
    add(with(false, Outcome::better), "metric", "better");
    add(with(false, Outcome::missing), "event metric", "replaced by host time");
    add(with(false, Outcome::appeared), "new metric", "not compared");
}

// "3% in kernel time and memory bandwidth, 10% in launch time"
std::string gating_tolerances(const Changes& changes) {
    constexpr std::size_t most_groups = 3;
    constexpr std::size_t most_labels = 4;
    std::map<long, Clauses> by_permille;
    std::int64_t shown = 0;
    for (const Change& change : changes) {
        if (change.gating && (change.outcome == Outcome::same || change.outcome == Outcome::better)) {
            by_permille[std::lround(1000 * change.tolerance.value_or(0))].push_back(change.label);
            ++shown;
        }
    }
    const auto percent = [](long permille) { return show_percent(static_cast<double>(permille) / 1000); };
    if (by_permille.size() > most_groups) {
        return fmt::format("{} to {} in {}", percent(by_permille.begin()->first),
                           percent(by_permille.rbegin()->first), show_count(shown, "gating metric"));
    }
    Clauses groups;
    for (auto& [permille, labels] : by_permille) {
        std::ranges::sort(labels);
        groups.push_back(fmt::format("{} in {}", percent(permille),
                                     labels.size() > most_labels
                                         ? show_count(std::ssize(labels), "gating metric")
                                         : fmt::format("{}", fmt::join(labels, ", "))));
    }
    return fmt::format("{}", fmt::join(groups, "; "));
}

std::string passing_headline(const Changes& changes, const HeadlineParts& parts) {
    const bool waived =
        std::ranges::any_of(changes, [](const Change& change) { return !change.waiver.empty(); });
    Clauses opening{fmt::format(
        "No new fault or regression{}{}",
        parts.only_suites.empty()
            ? ""
            : fmt::format(" in {}, which is all that was compared", fmt::join(parts.only_suites, ", ")),
        waived ? " but what the policy waives" : "")};
    add_asides(opening, changes);
    const std::string tolerances = gating_tolerances(changes);
    Clauses vouched{tolerances.empty() ? "" : "this rules out a regression of over " + tolerances,
                    parts.other_cases};
    std::erase(vouched, "");
    return fmt::format("{}. {}", fmt::join(opening, "; "),
                       as_sentence(vouched.empty() ? "no time was compared, so this does not vouch for speed"
                                                   : fmt::format("{}", fmt::join(vouched, "; "))));
}

}  // namespace

void conclude_comparison(Judgement& judgement, const HeadlineParts& parts) {
    const Changes& changes = judgement.changes;
    judgement.decide();
    if (judgement.result == Result::pass) {
        judgement.headline = passing_headline(changes, parts);
    } else if (judgement.result == Result::fail) {
        judgement.headline =
            fmt::format("{} {}", as_sentence(failures_of(changes)), as_sentence(parts.blame));
        std::ranges::transform(describe(judgement.doubts), std::back_inserter(judgement.notices),
                               as_sentence);
    } else {
        // A doubt about the runs themselves comes first, and is often why a metric is undecided.
        if (judgement.doubts.empty()) {
            for (std::string& clause : undecided_of(changes)) {
                judgement.doubts.push_back({DoubtKind::verbatim, std::move(clause)});
            }
        }
        Clauses clauses{"No verdict: " + first_few(describe(judgement.doubts), "; ")};
        add_asides(clauses, changes);
        judgement.headline = fmt::format("{}.", fmt::join(clauses, "; "));
    }
}

}  // namespace tickproof
