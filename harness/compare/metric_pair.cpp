#include "compare/metric_pair.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <unordered_map>

#include "compare/disturbances.hpp"
#include "compare/fault_changes.hpp"
#include "compare/machine_pool.hpp"
#include "compare/noise_model.hpp"
#include "model/units.hpp"
#include "stats/summary.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

// One run's reading of one metric.
struct MetricOfRun {
    const Metric* metric = nullptr;
    bool voided = false;
    const Disturbance* disturbance = nullptr;  // the one that can explain most
    double most_slowdown = 1;
};

using MetricOfRuns = std::vector<MetricOfRun>;

MetricOfRun read_metric(const Metric& metric, const JudgedRun& run, bool timer_fault, Design design) {
    MetricOfRun reading{.metric = &metric, .voided = timer_fault && metric.rule.by_events};
    // Where the sides alternated, whatever disturbed one disturbed the other.
    for (const Disturbance& disturbance : run.judgement.disturbances) {
        const double slowdown =
            design == Design::interleaved ? 1 : most_slowdown(disturbance, metric, run.manifest.device.kind);
        if (slowdown > reading.most_slowdown) {
            reading.disturbance = &disturbance;
            reading.most_slowdown = slowdown;
        }
    }
    return reading;
}

// Sets what the half says of absences and disturbances, and leaves the readings that count.
void choose_readings(MetricOfRuns& readings, MetricPair::Half& half) {
    half.declared = !readings.empty();
    half.voided = half.declared && std::ranges::all_of(readings, &MetricOfRun::voided);
    std::erase_if(readings, std::mem_fn(&MetricOfRun::voided));
    half.lost =
        std::erase_if(readings, [](const MetricOfRun& one) { return one.metric->values.empty(); }) > 0;
    if (!std::ranges::all_of(readings, &MetricOfRun::disturbance)) {
        std::erase_if(readings, std::mem_fn(&MetricOfRun::disturbance));
    }
    for (const MetricOfRun& reading : readings) {
        if (reading.most_slowdown > half.most_slowdown) {
            half.disturbance = reading.disturbance->kind;
            half.most_slowdown = reading.most_slowdown;
        }
    }
}

double size_gap(const MetricOfRun& reading, double size) {
    return reading.metric->size > 0 && size > 0 ? std::log(reading.metric->size / size) : 0;
}

// Keeps those whose size is nearest to that, and returns the logarithm of their size over it.
double keep_nearest_size(MetricOfRuns& readings, double size) {
    constexpr double alike = 0.05;
    const double nearest = size_gap(
        std::ranges::min(readings, {}, [&](const MetricOfRun& one) { return std::abs(size_gap(one, size)); }),
        size);
    std::erase_if(readings,
                  [&](const MetricOfRun& one) { return std::abs(size_gap(one, size) - nearest) > alike; });
    return nearest;
}

// A card that is held to its power limit whenever it works is throttled on both sides, and then only a
// difference between its clocks explains anything.
void offset_throttling(MetricPair& pair, const MetricOfRun& before, const MetricOfRun& after) {
    const auto clock_of = [](const MetricOfRun& one) {
        return one.disturbance != nullptr ? one.disturbance->clock_mhz : 0;
    };
    if (clock_of(before) > 0 && clock_of(after) > 0) {
        pair.baseline.most_slowdown = std::max(1.0, clock_of(after) / clock_of(before));
        pair.candidate.most_slowdown = std::max(1.0, clock_of(before) / clock_of(after));
    }
}

// The part of a time that grows with its size. The rest goes on launching and waiting, which takes 0.2 to
// 30 µs, depending on the driver and the timer. So it is guessed only where no calibration timed the work.
double share_of_work(const Metric& metric) {
    if (metric.work_ns > 0) {
        return std::min(1.0, metric.work_ns / median(metric.values));
    }
    constexpr double host_bias_ns = 30 * microsecond;
    constexpr double event_bias_ns = 3 * microsecond;
    return std::max(0.0, 1 - (metric.rule.by_events ? event_bias_ns : host_bias_ns) / median(metric.values));
}

// Zero unless every run timed one.
double host_copy_ns(const MetricOfRuns& readings) {
    std::vector<double> times_ns(readings.size());
    std::ranges::transform(readings, times_ns.begin(),
                           [](const MetricOfRun& one) { return one.metric->host_copy_ns; });
    return minimum(times_ns) > 0 ? mean(times_ns) : 0;
}

void fill_pair(MetricPair& pair, MetricOfRuns before, MetricOfRuns after) {
    choose_readings(before, pair.baseline);
    choose_readings(after, pair.candidate);
    if (!before.empty() && !after.empty()) {
        const double size = after.front().metric->size;
        keep_nearest_size(after, size);
        const double gap = keep_nearest_size(before, size);
        pair.size_ratio = 1 + share_of_work(*before.front().metric) * std::expm1(-gap);
        if (host_copy_ns(before) > 0 && host_copy_ns(after) > 0) {
            pair.host_copy_ratio = host_copy_ns(after) / host_copy_ns(before);
        }
        offset_throttling(pair, before.front(), after.front());
    }
    const Metric* first = nullptr;
    for (const auto& [readings, half] :
         {std::pair(&after, &pair.candidate), std::pair(&before, &pair.baseline)}) {
        for (const MetricOfRun& reading : *readings) {
            if (first == nullptr) {
                first = reading.metric;
                pair.work = reading.metric->work;
                pair.unit = reading.metric->unit;
            }
            half->after_user_events +=
                reading.metric->after_user_events / static_cast<double>(readings->size());
            half->runs.push_back(without_slow_spells(reading.metric->values, pair.rule));
            pair.same_work &=
                first->method ? first->method == reading.metric->method : pair.work == reading.metric->work;
        }
        half->discount = discount_shared_cores(half->runs, pair.rule, pair.device);
    }
}

void use_host_time(std::vector<MetricPair>& pairs) {
    std::set<std::string> stand_ins;
    for (MetricPair& pair : pairs) {
        if ((pair.baseline.voided || pair.candidate.voided) && pair.rule.gating &&
            !pair.rule.host_twin.empty()) {
            pair.rule.gating = false;
            stand_ins.insert(pair.rule.host_twin);
        }
    }
    for (MetricPair& pair : pairs) {
        pair.rule.gating = pair.rule.gating || stand_ins.contains(pair.rule.id);
    }
}

bool made_days_apart(const Side& baseline, const Side& candidate) {
    constexpr double hour_s = 3600;
    const std::optional<std::time_t> later = parse_utc(candidate.front().manifest.started);
    return std::ranges::any_of(baseline, [&](const JudgedRun& run) {
        const std::optional<std::time_t> earlier = parse_utc(run.manifest.started);
        return earlier && later &&
               std::abs(std::difftime(*later, *earlier)) > noise_model::hours_of_a_day_apart * hour_s;
    });
}

}  // namespace

std::vector<MetricPair> pair_metrics(const Side& baseline, const Side& candidate, Design design) {
    std::vector<MetricPair> pairs;
    std::vector<std::array<MetricOfRuns, 2>> readings;  // of each pair: the baseline's, then the candidate's
    std::unordered_map<std::string_view, std::size_t> positions;
    const auto add = [&](const JudgedRun& run, std::size_t side) {
        const bool timer_fault = std::ranges::any_of(run.judgement.findings, is_timer_fault);
        for (const Metrics* metrics : {&run.judgement.metrics, &run.judgement.case_metrics}) {
            for (const Metric& metric : *metrics) {
                const auto [position, first] = positions.try_emplace(metric.rule.id, pairs.size());
                if (first) {
                    pairs.push_back(
                        {.rule = metric.rule, .unit = metric.unit, .device = run.manifest.device.kind});
                    readings.emplace_back();
                }
                readings[position->second].at(side).push_back(read_metric(metric, run, timer_fault, design));
            }
        }
    };
    // The candidate goes first, so that its rules are used: they may be of a later release.
    std::ranges::for_each(candidate, [&](const JudgedRun& run) { add(run, 1); });
    std::ranges::for_each(baseline, [&](const JudgedRun& run) { add(run, 0); });
    const bool days_apart = design == Design::apart && made_days_apart(baseline, candidate);
    const double of_the_pool = pool_noise(baseline, candidate);
    for (std::size_t index = 0; index < pairs.size(); ++index) {
        fill_pair(pairs[index], std::move(readings[index][0]), std::move(readings[index][1]));
        if (design == Design::apart) {
            allow_for_unsteady_runs(pairs[index], baseline, candidate);
        }
        pairs[index].days_apart = days_apart;
        pairs[index].pool_noise = of_the_pool;
        if (MetricRule& rule = pairs[index].rule;
            design == Design::interleaved && rule.paired_tolerance > 0) {
            rule.tolerance = rule.paired_tolerance;
            rule.least_change = rule.paired_least_change;
        }
    }
    use_host_time(pairs);
    return pairs;
}

const MetricPair* find_pair(const std::vector<MetricPair>& pairs, const std::string& id) {
    const auto found =
        std::ranges::find_if(pairs, [&](const MetricPair& pair) { return pair.rule.id == id; });
    return found == pairs.end() ? nullptr : &*found;
}

}  // namespace tickproof
