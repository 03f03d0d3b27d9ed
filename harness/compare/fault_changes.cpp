#include "compare/fault_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/finding.hpp"
#include "model/judged_run.hpp"
#include "stats/distributions.hpp"

namespace tickproof {
namespace {

// What the baseline says of a fault that the candidate shows, in rising order of concern.
enum class FaultStatus {
    known,
    not_checked,
    maybe_worse,  // chance could give the difference
    maybe_new,
    worse,
    is_new,
};

// What the runs of one side checked and found, by scope.
class FaultEvidence {
public:
    explicit FaultEvidence(const Side& side);

    // Of a report that the candidate has in this suite, with this side as its baseline.
    FaultStatus status(const FaultReport& report, const std::string& suite,
                       const FaultEvidence& candidate) const;

    bool checked(const FaultScope& scope, const std::string& suite) const;
    bool shows(const FaultReport& report) const;

    // Whether the other side looked at enough to have met this side's fault, were it still there.
    bool would_recur(const FaultReport& report, const FaultEvidence& other) const;

private:
    struct Found {
        double count = 0;
        double trials = 0;
        double looked_at = 0;  // by the runs that showed it
        double severity = 0;
        bool every_time = false;  // of a workload: a fresh worker showed it too
    };
    struct Checked {
        double count = 0;
        double worst_ulp = 0;
        std::set<std::int64_t>
            input_sets;  // fixed inputs are known by their number; 0 stands for random ones
    };
    using Scopes = std::map<FaultScope, Found>;

    void add(const FaultCheck& check);
    void add(const FaultReport& report);
    Scopes found_at(Fault kind, FaultSite site) const;
    Found found(Fault kind, const FaultScope& scope) const;
    double looked_at(Fault kind, const FaultScope& scope) const;
    bool same_inputs(const FaultScope& scope, const FaultEvidence& other) const;

    FaultStatus by_share(Fault kind, const FaultScope& scope, const FaultEvidence& candidate,
                         double growth) const;
    FaultStatus by_total(Fault kind, FaultSite site, const FaultEvidence& candidate) const;
    FaultStatus of_events(Fault kind, const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStatus of_trials(Fault kind, const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStatus of_integers(const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStatus of_maths(const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStatus of_other(Fault kind, const FaultScope& scope, const FaultEvidence& candidate) const;

    std::map<Fault, Scopes> found_;
    std::map<FaultScope, Checked> checked_;
    std::set<std::string> suites_;
};

// How often chance may make an unchanged fault look worse, and how often it may cast doubt on one.
constexpr double chance_of_worse = 0.001;
constexpr double chance_of_doubt = 0.02;

// A race's share of the events moves with the machine's load, by more than sampling would.
constexpr double growth_of_a_race = 3;

// A smaller growth casts no doubt.
constexpr double doubtful_growth = 2;

// A fault that was expected this often and never came is absent, by chance_of_worse.
constexpr double expected_to_prove_absence = 7;

// One glitch can spoil a whole batch, so it takes this much to tie a timer fault to where it showed.
constexpr double events_that_place_a_fault = 8;
constexpr double trials_that_place_a_fault = 2;

// The worst error of some hundred random inputs has a long tail, and so has the size of a clock's glitch.
constexpr double scatter_of_a_worst_case = 2;
constexpr double clear_growth_of_a_worst_case = 10;

// Errors are stored rounded, and the host's reference may differ in its last bits.
constexpr double same_error_ulp = 0.01;

struct FaultRate {
    double count = 0;
    double looked_at = 0;

    double share() const { return looked_at > 0 ? count / looked_at : 0; }
};

// The chance of so many of the faults falling to `after`, if its true share is `growth` times that of
// `before`.
double chance_of_excess(FaultRate before, FaultRate after, double growth) {
    const double weight = growth * after.looked_at;
    return after.count > 0 && before.looked_at > 0
               ? binomial_tail(after.count, before.count + after.count, weight / (weight + before.looked_at))
               : 1;
}

FaultStatus status_by_rates(FaultRate before, FaultRate after, double growth) {
    if (chance_of_excess(before, after, growth) < chance_of_worse) {
        return FaultStatus::worse;
    }
    const bool doubtful = after.share() > doubtful_growth * before.share() &&
                          chance_of_excess(before, after, 1) < chance_of_doubt;
    return doubtful ? FaultStatus::maybe_worse : FaultStatus::known;
}

FaultStatus status_by_worst_case(double before, double after) {
    return after > clear_growth_of_a_worst_case * before ? FaultStatus::worse
           : after > scatter_of_a_worst_case * before    ? FaultStatus::maybe_worse
                                                         : FaultStatus::known;
}

// A sporadic fault is kept with those of the workload that it met.
FaultScope merged_scope(FaultScope scope) {
    scope.site = scope.site == FaultSite::worker ? FaultSite::workload : scope.site;
    return scope;
}

// Markers are checked with the other events.
FaultScope checked_scope(FaultScope scope) {
    scope.site = scope.site == FaultSite::markers ? FaultSite::events : scope.site;
    return merged_scope(std::move(scope));
}

// The finding's reports, or the one that stands for a finding which is its own scope.
FaultReports reports_of(const Finding& finding) {
    if (!finding.fault || !finding.reports.empty()) {
        return finding.reports;
    }
    // A counter's value is its ratio to the truth.
    const double severity =
        finding.fault == Fault::miscount ? finding.value.value_or(0) - 1 : finding.value.value_or(0);
    return {{*finding.fault, {FaultSite::finding, finding.id}, std::abs(severity), 1, 1}};
}

FaultEvidence::FaultEvidence(const Side& side) {
    for (const JudgedRun& run : side) {
        suites_.insert(run.manifest.plan.suites.begin(), run.manifest.plan.suites.end());
        for (const FaultCheck& check : run.judgement.checks) {
            add(check);
        }
        for (const Finding& finding : run.judgement.findings) {
            if (finding.verdict != Grade::not_measured) {
                add(FaultCheck{{FaultSite::finding, finding.id}, 1});
            }
            for (const FaultCheck& check : finding.checks) {
                add(check);
            }
            for (const FaultReport& report : reports_of(finding)) {
                add(report);
            }
        }
    }
}

void FaultEvidence::add(const FaultCheck& check) {
    Checked& checked = checked_[check.scope];
    checked.count += static_cast<double>(check.count);
    checked.worst_ulp = std::max(checked.worst_ulp, check.worst_ulp);
    checked.input_sets.insert(check.random_inputs ? 0 : check.count);
}

void FaultEvidence::add(const FaultReport& report) {
    Found& found = found_[report.kind][merged_scope(report.scope)];
    const auto count = static_cast<double>(report.count);
    found.count += count;
    found.trials += static_cast<double>(report.trials);
    found.severity = std::max(found.severity, report.severity);
    found.every_time |= report.scope.site == FaultSite::workload;
    const double looked_at = report.severity > 0 ? count / report.severity : count;
    // Several suites report on one workload, each out of all its trials.
    found.looked_at = merged_scope(report.scope).site == FaultSite::workload
                          ? std::max({found.looked_at, looked_at, found.count})
                          : found.looked_at + looked_at;
}

FaultEvidence::Scopes FaultEvidence::found_at(Fault kind, FaultSite site) const {
    Scopes scopes = found_.contains(kind) ? found_.at(kind) : Scopes{};
    std::erase_if(scopes, [&](const auto& entry) { return entry.first.site != site; });
    return scopes;
}

FaultEvidence::Found FaultEvidence::found(Fault kind, const FaultScope& scope) const {
    return found_.contains(kind) && found_.at(kind).contains(scope) ? found_.at(kind).at(scope) : Found{};
}

double FaultEvidence::looked_at(Fault kind, const FaultScope& scope) const {
    const auto checked = checked_.find(checked_scope(scope));
    return std::max(checked == checked_.end() ? 0 : checked->second.count, found(kind, scope).looked_at);
}

bool FaultEvidence::same_inputs(const FaultScope& scope, const FaultEvidence& other) const {
    return checked_.contains(scope) && other.checked_.contains(scope) &&
           !checked_.at(scope).input_sets.contains(0) &&
           checked_.at(scope).input_sets == other.checked_.at(scope).input_sets;
}

bool FaultEvidence::checked(const FaultScope& scope, const std::string& suite) const {
    // Another suite may run the same form, but at other sizes.
    const FaultScope wanted = checked_scope(scope);
    return checked_.contains(wanted) && (wanted.site != FaultSite::workload || suites_.contains(suite));
}

bool FaultEvidence::shows(const FaultReport& report) const {
    return found(report.kind, merged_scope(report.scope)).count > 0;
}

bool FaultEvidence::would_recur(const FaultReport& report, const FaultEvidence& other) const {
    const FaultScope scope = merged_scope(report.scope);
    const Found here = found(report.kind, scope);
    if (scope.site == FaultSite::finding || scope.site == FaultSite::maths || here.every_time ||
        (scope.site == FaultSite::integers && same_inputs(scope, other))) {
        return true;
    }
    const FaultRate rate{here.count, looked_at(report.kind, scope)};
    return rate.share() * other.looked_at(report.kind, scope) >= expected_to_prove_absence;
}

FaultStatus FaultEvidence::status(const FaultReport& report, const std::string& suite,
                                  const FaultEvidence& candidate) const {
    const FaultScope scope = merged_scope(report.scope);
    FaultStatus status = FaultStatus::is_new;
    switch (scope.site) {
        case FaultSite::events:
        case FaultSite::markers:
            status = of_events(report.kind, scope, candidate);
            break;
        case FaultSite::workload:
            status = of_trials(report.kind, scope, candidate);
            break;
        case FaultSite::integers:
            status = of_integers(scope, candidate);
            break;
        case FaultSite::maths:
            status = of_maths(scope, candidate);
            break;
        default:
            status = of_other(report.kind, scope, candidate);
    }
    const bool unseen = status != FaultStatus::known && report.kind != Fault::memory && !shows(report) &&
                        !checked(scope, suite);
    return unseen ? FaultStatus::not_checked : status;
}

FaultStatus FaultEvidence::by_share(Fault kind, const FaultScope& scope, const FaultEvidence& candidate,
                                    double growth) const {
    return status_by_rates({found(kind, scope).count, looked_at(kind, scope)},
                           {candidate.found(kind, scope).count, candidate.looked_at(kind, scope)}, growth);
}

// Over all the site's scopes.
FaultStatus FaultEvidence::by_total(Fault kind, FaultSite site, const FaultEvidence& candidate) const {
    const auto rate_of = [&](const FaultEvidence& side) {
        FaultRate rate;
        const Scopes found = side.found_at(kind, site);
        for (const auto& [scope, one] : found) {
            rate.count += one.count;
            rate.looked_at += side.checked_.contains(checked_scope(scope)) ? 0 : one.looked_at;
        }
        for (const auto& [scope, checked] : side.checked_) {
            rate.looked_at += scope.site == checked_scope({site}).site ? checked.count : 0;
        }
        return rate;
    };
    return status_by_rates(rate_of(*this), rate_of(candidate), growth_of_a_race);
}

// A rare timer fault shows in another suite each time, so only its total can be compared. One that showed
// often is known only where it did, and where the baseline had too few events to meet it.
FaultStatus FaultEvidence::of_events(Fault kind, const FaultScope& scope,
                                     const FaultEvidence& candidate) const {
    const Scopes before = found_at(kind, scope.site);
    if (before.empty()) {
        return FaultStatus::is_new;
    }
    const FaultStatus total = by_total(kind, scope.site, candidate);
    FaultRate where_shown;
    bool placed = false;
    for (const auto& [other, one] : before) {
        where_shown.count += one.count - 1;  // the scope was picked for having one
        where_shown.looked_at += looked_at(kind, other);
        placed |= one.count >= events_that_place_a_fault && one.trials >= trials_that_place_a_fault;
    }
    if (!placed) {
        return total;
    }
    const auto spared = [&](const FaultScope& other) {
        return !before.contains(other) &&
               where_shown.share() * looked_at(kind, other) >= expected_to_prove_absence;
    };
    if (spared(scope)) {
        FaultRate clean;
        FaultRate spread;
        for (const auto& [other, one] : candidate.found_at(kind, scope.site)) {
            if (spared(other)) {
                clean.looked_at += looked_at(kind, other);
                spread = {spread.count + one.count, spread.looked_at + candidate.looked_at(kind, other)};
            }
        }
        return chance_of_excess(clean, spread, 1) < chance_of_worse ? FaultStatus::is_new
                                                                    : FaultStatus::maybe_new;
    }
    if (looked_at(kind, scope) == 0) {
        return FaultStatus::not_checked;
    }
    // Among so many scopes, one would often cast a doubt by chance.
    if (by_share(kind, scope, candidate, growth_of_a_race) == FaultStatus::worse) {
        return before.contains(scope) ? FaultStatus::worse : FaultStatus::is_new;
    }
    // Where the fault has spread, those scopes say so.
    return std::ranges::any_of(candidate.found_at(kind, scope.site),
                               [&](const auto& entry) { return spared(entry.first); })
               ? FaultStatus::known
               : std::min(total, FaultStatus::maybe_worse);
}

FaultStatus FaultEvidence::of_trials(Fault kind, const FaultScope& scope,
                                     const FaultEvidence& candidate) const {
    const Found before = found(kind, scope);
    const Found after = candidate.found(kind, scope);
    if (before.every_time) {
        // A form is dropped at its first hang, so how many trials came before that is the shuffle's doing.
        return kind == Fault::hang ? FaultStatus::known : by_share(kind, scope, candidate, doubtful_growth);
    }
    if (after.every_time) {
        return before.count > 0
                   ? std::max(FaultStatus::maybe_worse, by_share(kind, scope, candidate, doubtful_growth))
                   : FaultStatus::is_new;
    }
    // A sporadic fault that has met several forms belongs to none of them.
    const auto sporadic_forms = std::ranges::count_if(
        found_at(kind, scope.site), [](const auto& entry) { return !entry.second.every_time; });
    if (sporadic_forms == 0) {
        return FaultStatus::is_new;
    }
    const FaultStatus total = by_total(kind, scope.site, candidate);
    return before.count > 0 || sporadic_forms > 1 ? total : std::max(total, FaultStatus::maybe_new);
}

FaultStatus FaultEvidence::of_integers(const FaultScope& scope, const FaultEvidence& candidate) const {
    const Found before = found(Fault::wrong_answer, scope);
    const FaultStatus sampled = by_share(Fault::wrong_answer, scope, candidate, 1);
    const bool exact = same_inputs(scope, candidate);
    if (before.count == 0) {
        return exact || sampled == FaultStatus::worse ? FaultStatus::is_new : FaultStatus::maybe_new;
    }
    if (!exact) {
        return sampled;
    }
    return candidate.found(Fault::wrong_answer, scope).severity > before.severity ? FaultStatus::worse
                                                                                  : FaultStatus::known;
}

FaultStatus FaultEvidence::of_maths(const FaultScope& scope, const FaultEvidence& candidate) const {
    const Found before = found(Fault::wrong_answer, scope);
    const double before_ulp = checked_.contains(scope) ? checked_.at(scope).worst_ulp : before.severity;
    const double after_ulp = candidate.found(Fault::wrong_answer, scope).severity;
    const bool exact = same_inputs(scope, candidate);
    const FaultStatus sampled = status_by_worst_case(before_ulp, after_ulp);
    if (before.count == 0) {
        return exact || sampled == FaultStatus::worse ? FaultStatus::is_new : FaultStatus::maybe_new;
    }
    if (!exact) {
        return sampled;
    }
    return after_ulp > before_ulp + same_error_ulp ? FaultStatus::worse : FaultStatus::known;
}

FaultStatus FaultEvidence::of_other(Fault kind, const FaultScope& scope,
                                    const FaultEvidence& candidate) const {
    const Found before = found(kind, scope);
    // A run counts only the memory errors that arose during it, so none is ever known.
    if (before.count == 0 || kind == Fault::memory) {
        return FaultStatus::is_new;
    }
    return scope.site == FaultSite::cooperation
               ? by_share(kind, scope, candidate, growth_of_a_race)
               : status_by_worst_case(before.severity, candidate.found(kind, scope).severity);
}

// The findings of all the runs that showed each fault.
using FaultsById = std::map<std::string, std::vector<const Finding*>>;

FaultsById faults_by_id(const Side& side) {
    FaultsById faults;
    for (const JudgedRun& run : side) {
        for (const Finding& finding : run.judgement.findings) {
            if (finding.fault) {
                faults[finding.id].push_back(&finding);
            }
        }
    }
    return faults;
}

const Finding* gravest(const std::vector<const Finding*>& findings) {
    return *std::ranges::max_element(findings, {}, &Finding::value);
}

bool has_site(const Finding& finding, FaultSite site) {
    return std::ranges::any_of(finding.reports,
                               [&](const FaultReport& report) { return report.scope.site == site; });
}

Change fault_change(const Finding& finding, Outcome outcome, const std::string& opening) {
    const bool of_a_timer = is_timer_fault(finding) || has_site(finding, FaultSite::markers);
    return {.id = finding.id,
            .label = finding.id,
            .outcome = outcome,
            .aspect = Aspect::fault,
            .fault = finding.fault,
            .place = of_a_timer                         ? Place::timer
                     : finding.fault == Fault::miscount ? Place::counter
                                                        : Place::unknown,
            .summary = opening + finding.summary,
            .remedy = outcome == Outcome::appeared ? finding.remedy : ""};
}

// " in read commands", where the finding's id does not say it.
std::string scope_clause(const FaultScope& scope) {
    if (scope.command) {
        return fmt::format(" in {} commands", name_of(*scope.command));
    }
    if (scope.site == FaultSite::workload || scope.site == FaultSite::worker) {
        return fmt::format(" in the workload \"{}\"", scope.form);
    }
    return scope.site == FaultSite::integers && !scope.type.empty() ? " for " + scope.type : "";
}

// The change that the worst of its reports calls for.
Change shown_fault(const std::vector<const Finding*>& findings, const FaultEvidence& before,
                   const FaultEvidence& after) {
    FaultStatus worst = FaultStatus::known;
    const Finding* shown = gravest(findings);
    std::string where;
    for (const Finding* finding : findings) {
        for (const FaultReport& report : reports_of(*finding)) {
            if (const FaultStatus status = before.status(report, section_of(finding->id), after);
                status > worst) {
                worst = status;
                shown = finding;
                where = scope_clause(report.scope);
            }
        }
    }
    const auto undecided = [&](const char* opening, const char* remedy) {
        Change change = fault_change(*shown, Outcome::inconclusive, opening + where + ": ");
        change.gating = true;
        change.remedy = remedy;
        return change;
    };
    constexpr const char* more_runs =
        "Measure both sides again with this tickproof, and compare all their runs.";
    switch (worst) {
        case FaultStatus::known:
            return fault_change(*shown, Outcome::same, "Known fault: ");
        case FaultStatus::not_checked:
            return undecided("The baseline did not check for this fault",
                             "Run its suite on the baseline, to learn whether it is new.");
        case FaultStatus::maybe_worse:
            return undecided("A known fault may have grown", more_runs);
        case FaultStatus::maybe_new:
            return undecided("The baseline may have missed this fault by chance", more_runs);
        case FaultStatus::worse:
            return fault_change(*shown, Outcome::appeared, "A known fault has grown" + where + ": ");
        case FaultStatus::is_new:
            break;
    }
    return fault_change(*shown, Outcome::appeared, "New fault" + where + ": ");
}

// Nothing if the candidate shows the same fault under another id, which then speaks for it.
std::optional<Change> absent_fault(const std::vector<const Finding*>& findings, const FaultEvidence& before,
                                   const FaultEvidence& after) {
    bool moved = true;
    bool checked = true;
    bool cured = true;
    for (const Finding* finding : findings) {
        for (const FaultReport& report : reports_of(*finding)) {
            moved &= after.shows(report);
            checked &= after.checked(report.scope, section_of(finding->id)) && !after.shows(report);
            cured &= before.would_recur(report, after);
        }
    }
    if (moved) {
        return std::nullopt;
    }
    const Finding& finding = *gravest(findings);
    if (!checked) {
        return fault_change(finding, Outcome::missing, "Not checked again. In the baseline: ");
    }
    return cured ? fault_change(finding, Outcome::better, "Cured. In the baseline: ")
                 : fault_change(finding, Outcome::missing,
                                "Not seen again, but too rare to call cured. In the baseline: ");
}

}  // namespace

bool is_timer_fault(const Finding& finding) {
    return finding.fault && has_site(finding, FaultSite::events);
}

Changes compare_faults(const Side& baseline, const Side& candidate) {
    const FaultEvidence before(baseline);
    const FaultEvidence after(candidate);
    const FaultsById shown = faults_by_id(candidate);
    Changes changes;
    for (const auto& [id, findings] : shown) {
        changes.push_back(shown_fault(findings, before, after));
    }
    for (const auto& [id, findings] : faults_by_id(baseline)) {
        if (std::optional<Change> change =
                shown.contains(id) ? std::nullopt : absent_fault(findings, before, after)) {
            changes.push_back(std::move(*change));
        }
    }
    return changes;
}

Findings candidate_faults(const Side& candidate, const Changes& changes) {
    const FaultsById faults = faults_by_id(candidate);
    Findings findings;
    for (const Change& change : changes) {
        if (change.fault && faults.contains(change.id)) {
            Finding& finding = findings.emplace_back(*gravest(faults.at(change.id)));
            finding.figures.clear();
            finding.known = change.outcome == Outcome::same;
            finding.waiver = change.waiver;
            finding.details["waived"] = !change.waiver.empty();
        }
    }
    return findings;
}

}  // namespace tickproof
