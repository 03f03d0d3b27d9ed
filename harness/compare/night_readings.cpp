#include "compare/night_readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compare/differences.hpp"
#include "compare/disturbances.hpp"
#include "compare/fault_changes.hpp"
#include "model/finding.hpp"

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
                reading.values = without_slow_spells(metric.values, found->second->rule);
                discount_shared_cores({&reading.values, 1}, metric.rule, run.manifest.device.kind);
                found->second->nights.push_back(reading);
            }
        }
    }
}

namespace {

struct SetupPart {
    std::string what;
    std::string identity;  // empty when the run does not say
    std::string name;
};

std::vector<SetupPart> setup_of(const JudgedRun& run) {
    constexpr std::size_t hash_digits = 8;
    const Device& device = run.manifest.device;
    const std::string hash = driver_hash(run);
    const auto fact = [&](const char* what, const std::string& key) {
        return SetupPart{what, machine_fact(run.manifest, key), machine_fact(run.manifest, key)};
    };
    return {{"driver", hash, fmt::format("{} ({})", device.driver_version, hash.substr(0, hash_digits))},
            fact("kernel", "kernel"),
            fact("microcode", "microcode"),
            fact("BIOS", "bios"),
            {"VBIOS", vbios_of(run), vbios_of(run)}};
}

}  // namespace

std::vector<SetupChange> find_setup_changes(std::span<const Night> nights) {
    std::vector<SetupChange> changes;
    std::map<std::string, SetupPart> last_seen;
    for (std::size_t night = 0; night < nights.size(); ++night) {
        for (const SetupPart& part : setup_of(nights[night].summary)) {
            if (part.identity.empty()) {
                continue;
            }
            SetupPart& last = last_seen.try_emplace(part.what, part).first->second;
            if (last.identity != part.identity) {
                changes.push_back({night, part.what, last.name, part.name});
                last = part;
            }
        }
    }
    return changes;
}

}  // namespace tickproof
