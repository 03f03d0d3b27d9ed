#pragma once

#include <map>
#include <set>

#include "model/judged_run.hpp"

namespace tickproof {

// What the baseline says of a fault that the candidate shows, in rising order of concern.
enum class FaultStanding {
    known,
    not_checked,
    maybe_worse,  // chance could give the difference
    maybe_new,
    worse,
    is_new,
};

// The finding's reports, or the one that stands for a finding which is its own scope.
FaultReports reports_of(const Finding& finding);

// What the runs of one side checked and found, by scope.
class FaultEvidence {
public:
    explicit FaultEvidence(const Side& side);

    // Of a report that the candidate has in this suite, with this side as its baseline.
    FaultStanding standing(const FaultReport& report, const std::string& suite,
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

    FaultStanding by_share(Fault kind, const FaultScope& scope, const FaultEvidence& candidate,
                           double growth) const;
    FaultStanding by_total(Fault kind, FaultSite site, const FaultEvidence& candidate) const;
    FaultStanding of_events(Fault kind, const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStanding of_trials(Fault kind, const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStanding of_integers(const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStanding of_maths(const FaultScope& scope, const FaultEvidence& candidate) const;
    FaultStanding of_other(Fault kind, const FaultScope& scope, const FaultEvidence& candidate) const;

    std::map<Fault, Scopes> found_;
    std::map<FaultScope, Checked> checked_;
    std::set<std::string> suites_;
};

}  // namespace tickproof
