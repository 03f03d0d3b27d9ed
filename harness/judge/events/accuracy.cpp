#include "judge/events/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "stats/line.hpp"

namespace tickproof {
namespace {

// Interpolates on logarithmic axes, which is exact where the error is constant.
std::optional<double> crossing(const ErrorCurve& curve, double tolerance,
                               const std::function<double(const Estimate&)>& error_of) {
    const auto excess = [&](const ErrorPoint& point) {
        return std::log(error_of(point.error_ns) / point.duration_ns / tolerance);
    };
    const auto outside = std::find_if(curve.rbegin(), curve.rend(),
                                      [&](const ErrorPoint& point) { return excess(point) > 0; });
    if (outside == curve.rbegin()) {
        return std::nullopt;
    }
    if (outside == curve.rend()) {
        return curve.front().duration_ns;
    }
    const ErrorPoint& inside = *std::prev(outside);
    const double share = excess(*outside) / (excess(*outside) - excess(inside));
    return outside->duration_ns * std::pow(inside.duration_ns / outside->duration_ns, share);
}

}  // namespace

std::vector<double> Rung::errors_ns() const {
    std::vector<double> errors(reading_ns.size());
    std::ranges::transform(reading_ns, truth_ns, errors.begin(), std::minus());
    return errors;
}

ErrorCurve error_curve(std::span<const Ladder> processes, Correction correction, double tick_ns) {
    constexpr double shortest_ns = 100;
    constexpr double least_growth = 1.5;
    std::size_t rungs = 0;
    for (const Ladder& ladder : processes) {
        rungs = std::max(rungs, ladder.rungs.size());
    }
    ErrorCurve curve;
    for (std::size_t index = 0; index < rungs; ++index) {
        std::vector<double> durations;
        std::vector<double> typical_errors;
        for (const Ladder& ladder : processes) {
            if (index >= ladder.rungs.size() || ladder.rungs[index].reading_ns.empty()) {
                continue;
            }
            std::vector<double> errors = ladder.rungs[index].errors_ns();
            for (double& error : errors) {
                error = std::abs(error - (correction == Correction::subtract_bias ? ladder.bias_ns : 0));
            }
            durations.push_back(median(ladder.rungs[index].truth_ns));
            typical_errors.push_back(std::max(median(errors), tick_ns / 2));
        }
        if (median(durations) >= (curve.empty() ? shortest_ns : least_growth * curve.back().duration_ns)) {
            curve.push_back({median(durations), estimate_positive(typical_errors)});
        }
    }
    return curve;
}

std::optional<Estimate> shortest_within(const ErrorCurve& curve, double tolerance) {
    const std::optional<double> value = crossing(curve, tolerance, &Estimate::value);
    if (!value) {
        return std::nullopt;
    }
    Estimate shortest{.value = *value};
    if (std::ranges::all_of(curve,
                            [](const ErrorPoint& point) { return point.error_ns.interval.has_value(); })) {
        const auto low =
            crossing(curve, tolerance, [](const Estimate& error) { return (*error.interval)[0]; });
        const auto high =
            crossing(curve, tolerance, [](const Estimate& error) { return (*error.interval)[1]; });
        if (low && high) {
            shortest.interval = {*low, *high};
        }
    }
    return shortest;
}

double chain_bias_ns(const Reading& chain, Channel channel, const ChainFit& fit) {
    const bool clocked =
        fit.by_own_clock && std::ranges::all_of(chain.samples(), [](const Sample& sample) {
            return sample.own_clock && elapsed(sample.own_clock->begin, sample.own_clock->end) > 0;
        });
    std::map<int, std::vector<double>> lengths_by_variant;
    for (const Sample& sample : chain.samples()) {
        if (const std::int64_t steps = chain.variant(sample).size; steps > 0) {
            lengths_by_variant[sample.variant].push_back(static_cast<double>(
                clocked ? elapsed(sample.own_clock->begin, sample.own_clock->end) : steps));
        }
    }
    std::vector<double> lengths;
    std::vector<double> reading_ns;
    std::vector<double> weights;
    for (const auto& [variant, values] : lengths_by_variant) {
        lengths.push_back(fit.centre(values));
        reading_ns.push_back(fit.centre(chain.values(channel, variant)));
        // Each length weighs by its relative error, or the longest would decide alone.
        weights.push_back(1 / std::pow(std::max(reading_ns.back(), 1.0), 2));
    }
    return fit_line(lengths, reading_ns, weights).intercept;
}

}  // namespace tickproof
