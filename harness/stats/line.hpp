#pragma once

#include "stats/summary.hpp"

namespace tickproof {

struct Line {
    double intercept = 0;
    double slope = 0;

    double at(double x) const { return intercept + slope * x; }
};

// Least squares; `weights` multiply the squared residuals, and may be empty. NaN without two distinct x.
Line fit_line(Values x, Values y, Values weights = {});

}  // namespace tickproof
