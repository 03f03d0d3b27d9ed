#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/fault.hpp"
#include "model/metric.hpp"

namespace tickproof {

enum class Outcome { same, better, worse, inconclusive, appeared, missing };
constexpr std::array<std::string_view, 6> spellings(Outcome /*tag*/) {
    return {"same", "better", "worse", "inconclusive", "new", "missing"};
}

// What to measure again, to settle or confirm a change.
enum class Rerun { none, its_suite, every_suite };

// One metric, finding or fault, from the baseline to the candidate. A fault is `appeared` when it is new,
// `same` when it is known, `better` when it is cured, and `missing` when the candidate did not check for it.
struct Change {
    std::string id;
    std::string label;
    std::string subject;  // which device, when there are several
    Outcome outcome = Outcome::inconclusive;
    Aspect aspect = Aspect::level;
    bool gating = false;
    std::optional<Fault> fault;
    std::string unit;
    std::optional<double> old_value;
    std::optional<double> new_value;
    std::optional<double> ratio;                    // new over old
    std::optional<std::array<double, 2>> interval;  // of the ratio: 95%, for this metric alone
    std::optional<double> tolerance;                // as a share of the old value
    std::optional<double> smallest_change;          // as a share: a change this large shows 9 times in 10
    std::optional<double> p_value;                  // one-sided, corrected for the number of metrics
    Place place = Place::unknown;
    std::string summary;    // one sentence
    std::string remedy;     // for an inconclusive change, what would decide it
    std::string waiver;     // why the policy lets it through, and until when
    std::string reproduce;  // one shell command
    std::string readings;   // the folder of raw readings for the vendor, relative to the comparison's own
    bool required = false;  // it keeps a comparison from passing, whether or not it gates
    Rerun rerun = Rerun::none;
    // As in MetricRule.
    bool of_a_case = false;
    bool higher_is_better = false;

    bool regressed() const { return outcome == Outcome::worse || (fault && outcome == Outcome::appeared); }
    bool undecided() const {
        return required || (gating && (outcome == Outcome::inconclusive || outcome == Outcome::missing));
    }
    bool fails() const { return regressed() && waiver.empty(); }
    bool blocks_a_pass() const { return undecided() && waiver.empty(); }
};

using Changes = std::vector<Change>;

// Metrics that moved the same way, probably for one cause. It explains, and decides nothing.
struct ChangeGroup {
    Outcome outcome = Outcome::worse;  // or better
    Place place = Place::unknown;
    std::string title;             // what happened, as a clause
    std::string basis;             // sentences on why they are taken together
    std::vector<std::string> ids;  // of the changes, the most telling first
};

using ChangeGroups = std::vector<ChangeGroup>;

}  // namespace tickproof
