#include "lab/fleet/peers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "compare/disturbances.hpp"
#include "compare/fault_changes.hpp"
#include "compare/headline.hpp"
#include "compare/movement.hpp"
#include "model/finding.hpp"
#include "model/units.hpp"
#include "stats/distributions.hpp"
#include "stats/summary.hpp"

namespace tickproof::fleet {
namespace {

// With fewer, the median deviation says next to nothing about how machines differ.
constexpr std::size_t fewest_machines = 6;
// The chance of any remark on a fleet of like machines. A remark fails nothing, so it may be generous.
constexpr double false_remarks = 0.05;
// What each value adds to the degrees of freedom of a median deviation: its efficiency on normal data.
constexpr double degrees_per_peer = 0.37;

struct PeerLevel {
    const FleetMember* member;
    const Metric* metric;
    double log_level;
    double log_error;  // of that level, from its own processes
};

using PeerGroup = std::vector<PeerLevel>;

// By model, CPU, metric and work.
std::vector<PeerGroup> peer_groups(std::span<const FleetMember> members) {
    std::map<std::array<std::string, 4>, PeerGroup> groups;
    for (const FleetMember& member : members) {
        if (!member.measured() || !member.state.latest->whole() || was_busy(member.state.latest->summary)) {
            continue;
        }
        const JudgedRun& run = member.state.latest->summary;
        const bool events_void = std::ranges::any_of(run.judgement.findings, is_timer_fault);
        for (const Metric& metric : run.judgement.metrics) {
            if (!metric.rule.gating || (metric.rule.by_events && events_void) || metric.values.size() < 2 ||
                !std::ranges::all_of(metric.values, [](double value) { return value > 0; })) {
                continue;
            }
            std::vector<double> logs(metric.values.size());
            std::ranges::transform(metric.values, logs.begin(), [](double value) { return std::log(value); });
            groups[{member.model(), machine_fact(run.manifest, "cpu"), metric.rule.id, metric.work}]
                .push_back({&member, &metric, mean(logs),
                            standard_deviation(logs) / std::sqrt(static_cast<double>(logs.size()))});
        }
    }
    std::vector<PeerGroup> large;
    for (auto& [key, group] : groups) {
        if (group.size() >= fewest_machines) {
            large.push_back(std::move(group));
        }
    }
    return large;
}

// In logarithms. The night's own comparison, where there was one, knew the policy.
double peer_tolerance(const PeerLevel& peer) {
    const Changes& changes = peer.member->state.latest->verdict.changes;
    const auto change = std::ranges::find(changes, peer.metric->rule.id, &Change::id);
    if (change != changes.end() && change->tolerance) {
        return std::log1p(*change->tolerance);
    }
    const Movement at_its_level{.old_value = std::exp(peer.log_level), .scale = {.logarithmic = true}};
    return at_its_level.distance_of(tolerance_of(
        {.rule = peer.metric->rule, .unit = peer.metric->unit, .device = peer.member->state.device.kind},
        {}));
}

Finding peer_remark(const PeerLevel& peer, double log_centre, std::size_t peers) {
    const Metric& metric = *peer.metric;
    const double ratio = std::exp(peer.log_level - log_centre);
    return {.id = "fleet/peers/" + metric.rule.id,
            .verdict = Grade::limited,
            .value = ratio,
            .unit = "ratio",
            .summary = as_sentence(fmt::format(
                "{} is {}, {} {} the {} of its {} peers", metric.rule.label,
                show_quantity(std::exp(peer.log_level), metric.unit), show_percent(std::abs(ratio - 1)),
                ratio > 1 ? "above" : "below", show_quantity(std::exp(log_centre), metric.unit), peers)),
            .remedy = "Compare its cooling, power limit, slot and settings with theirs.",
            .subject = peer.member->name(),
            .key = true};
}

void add_remarks(Findings& remarks, const PeerGroup& group, double chance) {
    std::vector<double> levels(group.size());
    std::ranges::transform(group, levels.begin(), &PeerLevel::log_level);
    const double centre = median(levels);
    const double spread = robust_spread(levels);
    const double reach =
        student_quantile(1 - chance / 2, degrees_per_peer * static_cast<double>(group.size() - 1));
    for (const PeerLevel& peer : group) {
        if (std::abs(peer.log_level - centre) >
            std::max(reach * std::max(spread, peer.log_error), peer_tolerance(peer))) {
            remarks.push_back(peer_remark(peer, centre, group.size() - 1));
        }
    }
}

}  // namespace

Findings peer_remarks(std::span<const FleetMember> members) {
    const std::vector<PeerGroup> groups = peer_groups(members);
    if (groups.empty()) {
        return {not_measured("fleet/peers", fmt::format("No device is held against its peers, which takes {} "
                                                        "idle ones of the same model and CPU.",
                                                        fewest_machines))};
    }
    double tests = 0;
    std::set<const FleetMember*> compared;
    for (const PeerGroup& group : groups) {
        tests += static_cast<double>(group.size());
        std::ranges::transform(group, std::inserter(compared, compared.end()), &PeerLevel::member);
    }
    Findings remarks;
    for (const PeerGroup& group : groups) {
        add_remarks(remarks, group, false_remarks / tests);
    }
    std::ranges::stable_sort(
        remarks, {}, [](const Finding& remark) { return -std::abs(std::log(remark.value.value_or(1))); });
    if (remarks.empty()) {
        remarks.push_back({.id = "fleet/peers",
                           .summary = fmt::format("None of {} is shown to differ from its peers.",
                                                  show_count(std::ssize(compared), "device"))});
    }
    return remarks;
}

}  // namespace tickproof::fleet
