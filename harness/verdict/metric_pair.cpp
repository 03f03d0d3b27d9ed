#include "verdict/metric_pair.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "verdict/fault_changes.hpp"

namespace tickproof {
namespace {

bool events_untrusted(const Side& side) {
    return std::ranges::any_of(side, [](const JudgedRun& run) {
        return std::ranges::any_of(run.judgement.findings, is_timer_fault);
    });
}

void use_host_time(std::vector<MetricPair>& pairs) {
    std::set<std::string> stand_ins;
    for (MetricPair& pair : pairs) {
        pair.untrusted = pair.rule.by_events;
        if (pair.untrusted && pair.rule.gating && !pair.rule.host_twin.empty()) {
            pair.rule.gating = false;
            stand_ins.insert(pair.rule.host_twin);
        }
    }
    for (MetricPair& pair : pairs) {
        pair.rule.gating = pair.rule.gating || stand_ins.contains(pair.rule.id);
    }
}

}  // namespace

std::vector<MetricPair> pair_metrics(const Side& baseline, const Side& candidate) {
    std::vector<MetricPair> pairs;
    std::map<std::string, std::size_t> positions;
    const auto add = [&](const Metric& metric, MetricPair::Half MetricPair::*half) {
        const auto [position, first] = positions.try_emplace(metric.rule.id, pairs.size());
        MetricPair& pair =
            first ? pairs.emplace_back(MetricPair{.rule = metric.rule}) : pairs[position->second];
        (pair.*half).declared = true;
        (pair.*half).lost |= metric.values.empty();
        if (!metric.values.empty()) {
            if (pair.baseline.runs.empty() && pair.candidate.runs.empty()) {
                pair.work = metric.work;
            }
            (pair.*half).runs.push_back(metric.values);
            pair.unit = metric.unit;
            pair.same_work &= pair.work == metric.work;
        }
    };
    // The candidate goes first, so that its rules are used: they may be of a later release.
    for (const auto& [side, half] :
         {std::pair(&candidate, &MetricPair::candidate), std::pair(&baseline, &MetricPair::baseline)}) {
        for (const JudgedRun& run : *side) {
            for (const Metric& metric : run.judgement.metrics) {
                add(metric, half);
            }
        }
    }
    for (MetricPair& pair : pairs) {
        pair.on_cpu = candidate.front().manifest.device.kind == DeviceKind::cpu;
        pair.on_gpu = candidate.front().manifest.device.kind == DeviceKind::gpu;
    }
    if (events_untrusted(baseline) || events_untrusted(candidate)) {
        use_host_time(pairs);
    }
    return pairs;
}

bool was_busy(const JudgedRun& run) {
    return std::ranges::any_of(run.judgement.findings, [](const Finding& finding) {
        return finding.id == "load/busy" && finding.verdict == Verdict::limited;
    });
}

const MetricPair* find_pair(const std::vector<MetricPair>& pairs, const std::string& id) {
    const auto found =
        std::ranges::find_if(pairs, [&](const MetricPair& pair) { return pair.rule.id == id; });
    return found == pairs.end() ? nullptr : &*found;
}

}  // namespace tickproof
