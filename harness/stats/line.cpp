#include "stats/line.hpp"

#include <cmath>
#include <cstddef>

namespace tickproof {

Line fit_line(Values x, Values y, Values weights) {
    if (!(minimum(x) < maximum(x))) {
        return {.intercept = NAN, .slope = NAN};
    }
    const auto weight = [&](std::size_t i) { return weights.empty() ? 1.0 : weights[i]; };
    double total = 0;
    double x_mean = 0;
    double y_mean = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        total += weight(i);
        x_mean += weight(i) * x[i];
        y_mean += weight(i) * y[i];
    }
    x_mean /= total;
    y_mean /= total;
    double xx = 0;
    double xy = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        xx += weight(i) * (x[i] - x_mean) * (x[i] - x_mean);
        xy += weight(i) * (x[i] - x_mean) * (y[i] - y_mean);
    }
    const double slope = xy / xx;
    return {.intercept = y_mean - slope * x_mean, .slope = slope};
}

}  // namespace tickproof
