#include "lab/fleet/correction.hpp"

#include <algorithm>
#include <map>

#include "compare/comparison.hpp"

namespace tickproof::fleet {
namespace {

// A regression that states no strength is the weakest that a comparison raises.
double strength_of(const Change& change) {
    constexpr double weakest_alarm = 0.0015;
    return std::min(change.p_value.value_or(weakest_alarm), weakest_alarm);
}

// Benjamini and Hochberg's step-up rule, under which the same regression on k devices needs k times less
// evidence from each. The p-values are already corrected for the metrics, so the metrics' chances add up.
double weakest_survivor(std::vector<double> p_values, double devices) {
    std::ranges::sort(p_values);
    while (!p_values.empty() &&
           p_values.back() > false_alarms * static_cast<double>(p_values.size()) / devices) {
        p_values.pop_back();
    }
    return p_values.empty() ? -1 : p_values.back();
}

}  // namespace

int correct_regressions(std::span<Judgement> comparisons) {
    std::map<std::string, std::vector<double>> by_metric;
    double devices = 0;
    for (const Judgement& comparison : comparisons) {
        const auto tested = [](const Change& change) { return change.p_value || is_slowdown(change); };
        devices += std::ranges::any_of(comparison.changes, tested) ? 1 : 0;
        for (const Change& change : comparison.changes) {
            if (is_slowdown(change)) {
                by_metric[change.id].push_back(strength_of(change));
            }
        }
    }
    std::map<std::string, double> thresholds;
    for (const auto& [id, p_values] : by_metric) {
        thresholds[id] = weakest_survivor(p_values, devices);
    }

    int doubted = 0;
    for (Judgement& comparison : comparisons) {
        const int before = doubted;
        for (Change& change : comparison.changes) {
            if (is_slowdown(change) && strength_of(change) > thresholds.at(change.id)) {
                change.outcome = Outcome::inconclusive;
                change.required = true;
                change.summary += " Among this many devices, chance could explain that.";
                change.remedy = "Run `tickproof nightly` on this machine again.";
                ++doubted;
            }
        }
        if (doubted > before && std::ranges::none_of(comparison.changes, &Change::fails)) {
            comparison.result = Result::inconclusive;
            comparison.headline = std::ranges::find_if(comparison.changes, &Change::blocks_a_pass)->summary;
        }
    }
    return doubted;
}

}  // namespace tickproof::fleet
