#pragma once

// What a condition does to a quantity, from pairs of readings with and without it, one pair a process.

#include <array>
#include <optional>
#include <vector>

#include "model/names.hpp"
#include "stats/estimate.hpp"

namespace tickproof {

enum class Influence { immune, raised, lowered, undecided };
constexpr std::array<std::string_view, 4> spellings(Influence /*tag*/) {
    return {"immune", "raised", "lowered", "undecided"};
}

struct Effect {
    Estimate ratio;  // with over without
    Influence influence = Influence::undecided;

    bool shown() const { return influence == Influence::raised || influence == Influence::lowered; }
};

// Immune when the 95% interval lies within the tolerance; raised or lowered when it excludes no change and
// the estimate exceeds the tolerance. Empty without any positive ratio.
std::optional<Effect> judge_effect(std::vector<double> ratios, double tolerance);

}  // namespace tickproof
