#include "judge/series/modes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>

#include "model/units.hpp"

namespace tickproof {
namespace {

constexpr std::size_t fewest_for_modes = 30;
constexpr double least_bandwidth = 0.015;  // modes under about 6% apart merge: they mislead nobody
constexpr double widest_bandwidth = 1500;  // spans the logarithms of all doubles
constexpr double least_mode_share = 0.1;   // anything rarer is a tail
constexpr double shallowest_valley = 0.5;  // of the lower peak's height
constexpr double valley_z = 2.5;           // standard errors between that peak and the valley
constexpr double bins_in_bandwidth = 4;

// A Gaussian kernel density, scaled so that a height is a count, and so its own variance.
struct Density {
    double origin = 0;
    double bin_width = 0;
    std::vector<double> heights;
};

Density density_of(Values values, double bandwidth) {
    constexpr auto reach = static_cast<std::size_t>(4 * bins_in_bandwidth);
    const double width = bandwidth / bins_in_bandwidth;
    Density density{.origin = minimum(values) - reach * width, .bin_width = width};
    const auto bin_of = [&](double value) {
        return std::max(reach, static_cast<std::size_t>(std::lround((value - density.origin) / width)));
    };
    std::vector<double> counts(bin_of(maximum(values)) + 1);
    for (const double value : values) {
        ++counts[bin_of(value)];
    }
    density.heights.resize(counts.size() + reach);
    for (std::size_t offset = 0; offset <= 2 * reach; ++offset) {
        const double z = (static_cast<double>(offset) - reach) / bins_in_bandwidth;
        const double weight = std::numbers::sqrt2 * std::exp(-z * z / 2);
        for (std::size_t bin = reach; bin < counts.size(); ++bin) {
            density.heights[bin + offset - reach] += weight * counts[bin];
        }
    }
    return density;
}

bool stands_above(double peak, double valley) {
    return valley < shallowest_valley * peak && peak - valley > valley_z * std::sqrt(peak + valley);
}

// The low points that have a clear peak on either side.
std::vector<double> valleys_of(const Density& density) {
    std::vector<double> valleys;
    double peak = 0;
    std::size_t lowest = 0;  // since that peak
    for (std::size_t bin = 0; bin < density.heights.size(); ++bin) {
        const double height = density.heights[bin];
        const bool divides = stands_above(std::min(peak, height), density.heights[lowest]);
        if (divides) {
            valleys.push_back(density.origin + static_cast<double>(lowest) * density.bin_width);
        }
        if (divides || height > peak) {
            peak = height;
            lowest = bin;
        } else if (height < density.heights[lowest]) {
            lowest = bin;
        }
    }
    return valleys;
}

struct ModeMembers {
    std::vector<double> logarithms;
    std::size_t in_first_half = 0;

    // A warm-up or a slowdown also makes two heaps, but keeps one of them to one end of the series.
    bool recurs() const {
        return std::min(in_first_half, logarithms.size() - in_first_half) * 8 >= logarithms.size();
    }
};

}  // namespace

std::vector<TimingMode> find_modes(Values series, double tick) {
    std::vector<double> logarithms;
    for (const double value : series) {
        if (value > 0 && std::isfinite(value)) {
            logarithms.push_back(std::log(value));
        }
    }
    if (logarithms.size() < fewest_for_modes) {
        return {};
    }
    const auto count = static_cast<double>(logarithms.size());
    const double centre = std::exp(median(logarithms));
    const double silverman =
        0.9 * std::min(standard_deviation(logarithms), robust_spread(logarithms)) * std::pow(count, -0.2);
    const double bandwidth =
        std::clamp(std::max(silverman, tick / centre), least_bandwidth, widest_bandwidth);
    const std::vector<double> valleys = valleys_of(density_of(logarithms, bandwidth));

    std::vector<ModeMembers> heaps(valleys.size() + 1);
    for (std::size_t i = 0; i < logarithms.size(); ++i) {
        ModeMembers& heap =
            *(heaps.begin() + (std::ranges::lower_bound(valleys, logarithms[i]) - valleys.begin()));
        heap.logarithms.push_back(logarithms[i]);
        heap.in_first_half += 2 * i < logarithms.size() ? 1 : 0;
    }
    std::vector<TimingMode> levels;
    std::vector<TimingMode> modes;
    for (const ModeMembers& heap : heaps) {
        const double share = static_cast<double>(heap.logarithms.size()) / count;
        if (share >= least_mode_share) {
            levels.push_back({.centre = std::exp(median(heap.logarithms)), .share = share});
            if (heap.recurs()) {
                modes.push_back(levels.back());
            }
        }
    }
    if (modes.size() >= 2) {
        return modes;
    }
    // Where the series steps from one level to another, its median may lie at neither.
    return {levels.size() >= 2 ? std::ranges::max(levels, {}, &TimingMode::share) : TimingMode{centre, 1}};
}

std::vector<TimingMode> find_common_modes(Replicates processes, double tick) {
    std::vector<std::vector<TimingMode>> by_process;
    for (const std::vector<double>& series : processes) {
        by_process.push_back(find_modes(series, tick));
    }
    return common_modes(std::move(by_process));
}

std::vector<TimingMode> common_modes(std::vector<std::vector<TimingMode>> by_process) {
    std::erase_if(by_process, [](const auto& modes) { return modes.empty(); });
    if (by_process.empty()) {
        return {};
    }
    std::ranges::sort(by_process, {}, [](const auto& modes) { return modes.size(); });
    std::vector<TimingMode> common(by_process[(by_process.size() - 1) / 2].size());
    for (std::size_t index = 0; index < common.size(); ++index) {
        std::vector<double> centres;
        std::vector<double> shares;
        for (const std::vector<TimingMode>& modes : by_process) {
            if (modes.size() == common.size()) {
                centres.push_back(modes[index].centre);
                shares.push_back(modes[index].share);
            }
        }
        common[index] = {.centre = median(centres), .share = median(shares)};
    }
    return common;
}

std::string describe_modes(const std::vector<TimingMode>& modes, const std::string& unit) {
    if (modes.size() == 1 && modes.front().share < 1) {
        return fmt::format(
            "{} of the timings gather around {}; the rest lie at another level, but do not alternate with "
            "them",
            show_percent(modes.front().share), show_quantity(modes.front().centre, unit));
    }
    if (modes.size() == 1) {
        return "Timings gather around one value, " + show_quantity(modes.front().centre, unit);
    }
    std::vector<std::string> parts(modes.size());
    std::ranges::transform(modes, parts.begin(), [&](const TimingMode& mode) {
        return fmt::format("{} ({})", show_quantity(mode.centre, unit), show_percent(mode.share));
    });
    return fmt::format("Timings fall into {} modes: {}", modes.size(), fmt::join(parts, ", "));
}

Finding grade_modes(std::string id, const std::vector<TimingMode>& modes, const std::string& unit) {
    const bool several = modes.size() > 1;
    return {
        .id = std::move(id),
        .verdict = several ? Grade::limited : Grade::trusted,
        .value = static_cast<double>(modes.size()),
        .unit = "modes",
        .summary = describe_modes(modes, unit) + ".",
        .remedy = several ? "Report each mode and its share: a median can jump from one to the other." : "",
        .key = several};
}

}  // namespace tickproof
