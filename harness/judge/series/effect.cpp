#include "judge/series/effect.hpp"

#include <cmath>

namespace tickproof {

std::optional<Effect> judge_effect(std::vector<double> ratios, double tolerance) {
    std::erase_if(ratios, [](double ratio) { return !std::isfinite(ratio) || ratio <= 0; });
    if (ratios.empty()) {
        return std::nullopt;
    }
    Effect effect{.ratio = estimate_positive(ratios)};
    if (effect.ratio.interval) {
        const auto [low, high] = *effect.ratio.interval;
        const double limit = 1 + tolerance;
        if (low >= 1 / limit && high <= limit) {
            effect.influence = Influence::immune;
        } else if (low > 1 && effect.ratio.value > limit) {
            effect.influence = Influence::raised;
        } else if (high < 1 && effect.ratio.value < 1 / limit) {
            effect.influence = Influence::lowered;
        }
    }
    return effect;
}

}  // namespace tickproof
