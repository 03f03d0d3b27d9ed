#include "verdict/night_readings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "verdict/disturbance.hpp"
#include "verdict/fault_changes.hpp"
#include "verdict/setup_changes.hpp"
#include "verdict/slow_processes.hpp"

namespace tickproof {

bool is_ordinary(const Night& night, const std::string& profile) {
    return night.whole() && night.confirms.empty() && night.summary.manifest.plan.profile == profile &&
           !was_busy(night.summary);
}

void attach_nights(std::vector<MetricPair>& pairs, const Side& baseline, const std::string& profile,
                   std::span<const Night> nights) {
    if (nights.empty()) {
        return;
    }
    std::set<std::string> baseline_days;
    std::string approved_until;
    for (const JudgedRun& run : baseline) {
        baseline_days.insert(run.manifest.started.substr(0, run.manifest.started.find('T')));
        approved_until = std::max(approved_until, run.manifest.started);
    }
    std::map<std::string, MetricPair*> by_id;
    for (MetricPair& pair : pairs) {
        pair.baseline_nights = baseline_days.size();
        by_id[pair.rule.id] = &pair;
    }
    const std::vector<SetupChange> setup_changes = find_setup_changes(nights);
    for (std::size_t index = 0; index < nights.size(); ++index) {
        const JudgedRun& run = nights[index].summary;
        const bool timer_fault = std::ranges::any_of(run.judgement.findings, is_timer_fault);
        NightReading reading{.night = index,
                             .setup = static_cast<std::size_t>(
                                 std::ranges::upper_bound(setup_changes, index, {}, &SetupChange::night) -
                                 setup_changes.begin()),
                             .ordinary = is_ordinary(nights[index], profile),
                             .after_baseline = run.manifest.started > approved_until};
        for (const Metric& metric : run.judgement.metrics) {
            const auto found = by_id.find(metric.rule.id);
            if (found != by_id.end() && !metric.values.empty() && metric.work == found->second->work &&
                !(timer_fault && metric.rule.by_events)) {
                reading.values = without_slow_spells(metric.values, found->second->rule.spell);
                discount_shared_cores({&reading.values, 1}, metric.rule, run.manifest.device.kind);
                found->second->nights.push_back(reading);
            }
        }
    }
}

}  // namespace tickproof
