#include "stats/serial.hpp"

#include <algorithm>
#include <vector>

namespace tickproof {
namespace {

// A longer memory is measured on the means of blocks, which keeps the time linear.
constexpr std::size_t longest_lag = 64;
constexpr std::size_t values_in_block = 4;

double autocovariance(Values values, double centre, std::size_t lag) {
    double sum = 0;
    for (std::size_t i = lag; i < values.size(); ++i) {
        sum += (values[i] - centre) * (values[i - lag] - centre);
    }
    return sum / static_cast<double>(values.size());
}

// Geyer's initial positive sequence: sum the covariances in pairs until a pair is lost in noise.
double variance_of_mean(Values values) {
    const double centre = mean(values);
    double sum = -autocovariance(values, centre, 0);
    for (std::size_t lag = 0; lag < longest_lag; lag += 2) {
        const double pair = autocovariance(values, centre, lag) + autocovariance(values, centre, lag + 1);
        if (!(pair > 0)) {
            return sum / static_cast<double>(values.size());
        }
        sum += 2 * pair;
    }
    std::vector<double> blocks;
    for (std::size_t first = 0; first + values_in_block <= values.size(); first += values_in_block) {
        blocks.push_back(mean(values.subspan(first, values_in_block)));
    }
    return variance_of_mean(blocks);
}

}  // namespace

double autocorrelation(Values values, std::size_t lag) {
    const double centre = mean(values);
    const double variance = autocovariance(values, centre, 0);
    return variance > 0 ? autocovariance(values, centre, lag) / variance : 0;
}

double effective_sample_size(Values values) {
    const auto count = static_cast<double>(values.size());
    const double of_mean = variance_of_mean(values);
    return of_mean > 0 ? std::min(count, autocovariance(values, mean(values), 0) / of_mean) : count;
}

}  // namespace tickproof
