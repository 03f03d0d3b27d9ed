#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "judge/events/floors.hpp"
#include "judge/events/stamp_faults.hpp"
#include "model/run.hpp"

namespace tickproof {

// Every event of a run, checked for timer faults.
struct StampAudit {
    struct Affected {
        std::int64_t events = 0;
        std::set<std::size_t> trials;
    };
    struct Tally : FaultTally {
        std::map<CommandKind, Affected> by_command;
        std::set<std::string> jobs;
    };
    struct SuiteEvents {
        std::int64_t checked = 0;
        std::map<CommandKind, std::int64_t> checked_by_command;
        std::map<Fault, Tally> faults;
        Tally unstamped_markers;  // a fault, but one that says nothing of other commands
    };
    std::map<std::string, SuiteEvents> suites;
    FaultTallies activity_faults;  // of CUPTI's records, which say nothing of the events

    struct TrialTick {
        double context_age_ns = 0;
        double tick_ns = 0;
    };
    std::map<Stamp, std::vector<TrialTick>> trial_ticks;
    Ticks ticks;                    // the coarsest that any trial showed
    std::vector<RateBounds> rates;  // of the event clock, one for each process

    // By process, where the kernels' own clock ran steadily: its ticks for each host nanosecond.
    std::map<int, RateBounds> own_clock_rates;

    // By Trial::work: the best time for one unit of size that the host clock showed.
    std::map<std::string, double> best_unit_ns;

    // Some events were checked, and none showed a fault.
    bool trusted() const;
    bool has(Fault fault) const;

    // How long the kernel ran by its own clock. Empty without one that ran steadily.
    std::optional<double> own_clock_ns(const Trial& trial, const Sample& sample) const;
};

StampAudit audit_stamps(const Run& run);

}  // namespace tickproof
