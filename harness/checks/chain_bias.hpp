#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/line.hpp"

namespace tickproof {

// What a timer reads for no work. A dependent chain is linear in its length, so that is its line's intercept.
// Each length weighs by its relative error, or the longest would decide alone.
inline double chain_bias_ns(Values steps, Values median_ns) {
    std::vector<double> weights;
    for (const double reading_ns : median_ns) {
        weights.push_back(1 / std::pow(std::max(reading_ns, 1.0), 2));
    }
    return fit_line(steps, median_ns, weights).intercept;
}

}  // namespace tickproof
