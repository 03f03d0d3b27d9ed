#include "judge/events/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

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

}  // namespace tickproof
