#pragma once

#include <array>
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
    struct Tally {
        std::size_t events = 0;
        std::map<CommandKind, Affected> by_command;
        std::set<std::string> jobs;
        std::string example;
    };
    struct SuiteEvents {
        std::size_t checked = 0;
        std::map<CommandKind, std::int64_t> checked_by_command;
        std::map<Fault, Tally> faults;
        Tally unstamped_markers;  // a fault, but one that says nothing of other commands
    };
    std::map<std::string, SuiteEvents> suites;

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
};

StampAudit audit_stamps(const Run& run);

// The differences between one stamp's values in successive samples.
std::vector<std::int64_t> stamp_steps(std::span<const Sample> samples, Stamp stamp);

}  // namespace tickproof
