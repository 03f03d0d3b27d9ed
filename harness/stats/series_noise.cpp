#include "stats/series_noise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "stats/change_points.hpp"
#include "stats/distributions.hpp"

namespace tickproof {
namespace {

// Neighbours differ by less than strangers do, and a short series cannot show by how much.
constexpr double least_correlation = 0.5;
// Means this far apart have mostly forgotten each other.
constexpr std::size_t far_lag = 6;
constexpr std::size_t enough_near_gaps = 4;
constexpr std::size_t enough_far_gaps = 15;
// Successive differences share their ends, so each is worth this many degrees of freedom.
constexpr double degrees_of_gap = 0.75;
// The result never falls below the sampling variance, which guards it as this many more would.
constexpr double degrees_of_floor = 2;
constexpr double false_step_chance = 0.01;

// Between values `lag` apart on one level.
std::vector<double> gaps_within(Values means, const std::vector<std::size_t>& levels, std::size_t lag) {
    std::vector<double> gaps;
    for (std::size_t at = lag; at < means.size(); ++at) {
        if (levels[at] == levels[at - lag]) {
            gaps.push_back(means[at] - means[at - lag]);
        }
    }
    return gaps;
}

// Half the mean square, without the gaps that spikes and young steps leave. The fewer the gaps, the further
// out one must lie, or chance would deflate the result.
double semivariance(const std::vector<double>& gaps, double centre) {
    constexpr double usual_share = 0.75;
    constexpr double normal_quantile_of_usual = 1.1503;
    constexpr double stray_chance = 0.0002;
    std::vector<double> squares(gaps.size());
    std::ranges::transform(gaps, squares.begin(), [&](double gap) { return std::pow(gap - centre, 2); });
    const double deviations = student_quantile(1 - stray_chance, static_cast<double>(gaps.size()) / 2);
    const double limit = quantile(squares, usual_share) * std::pow(deviations / normal_quantile_of_usual, 2);
    std::erase_if(squares, [&](double square) { return square > limit; });
    return mean(squares) / 2;
}

}  // namespace

double SeriesNoise::share_in_mean(std::size_t count) const {
    double sum = 1;
    for (std::size_t lag = 1; lag < count; ++lag) {
        sum += 2 * (1 - static_cast<double>(lag) / static_cast<double>(count)) * std::pow(correlation, lag);
    }
    return sum / static_cast<double>(count);
}

std::optional<SeriesNoise> learn_noise(Values means, double sampling_variance,
                                       std::span<const std::size_t> breaks) {
    std::vector<std::size_t> levels(means.size());
    for (const std::size_t at : breaks) {
        levels.at(at) = 1;
    }
    for (const std::size_t at : find_change_points(means, false_step_chance)) {
        levels[at] = 1;
    }
    std::partial_sum(levels.begin(), levels.end(), levels.begin());

    const std::vector<double> near = gaps_within(means, levels, 1);
    if (near.size() < enough_near_gaps) {
        return std::nullopt;
    }
    const double of_neighbours = std::max(semivariance(near, 0), sampling_variance);
    SeriesNoise noise{
        .variance = sampling_variance + (of_neighbours - sampling_variance) / (1 - least_correlation),
        .correlation = least_correlation,
        .degrees = degrees_of_floor + degrees_of_gap * static_cast<double>(near.size())};
    if (const std::vector<double> far = gaps_within(means, levels, far_lag); far.size() >= enough_far_gaps) {
        // A slope moves all these gaps alike.
        if (const double of_strangers = semivariance(far, median(far)); of_strangers > noise.variance) {
            noise.variance = of_strangers;
            noise.correlation = std::max(least_correlation, 1 - of_neighbours / of_strangers);
        }
    }
    return noise;
}

}  // namespace tickproof
